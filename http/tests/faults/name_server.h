/* A name server on the loopback, on a thread that no fault strikes. Every name is 127.0.0.1. */
#ifndef WF_TESTS_NAME_SERVER_H
#define WF_TESTS_NAME_SERVER_H

#include <stdint.h>

/* Gives its port. It lasts as long as the process. */
uint16_t name_server_start(void);

#endif
