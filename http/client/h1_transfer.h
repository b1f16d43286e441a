/* The client's HTTP/1.1 engine. */
#ifndef WF_CLIENT_H1_TRANSFER_H
#define WF_CLIENT_H1_TRANSFER_H

#include <weft/pool.h>

#include "client/transfer.h"

/* Begins a transfer on the stream in `loan`, which it takes from the running task. The stream goes
 * back to its pool only if both messages were whole, and neither asked to close. */
wf_status wf_h1_transfer_begin(wf_transfer *transfer, wf_loan loan);

#endif
