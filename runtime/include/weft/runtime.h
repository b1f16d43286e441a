/* The whole runtime layer. */
#ifndef WF_RUNTIME_H
#define WF_RUNTIME_H

#include <weft/clock.h>
#include <weft/descriptor.h>
#include <weft/log.h>
#include <weft/memory.h>
#include <weft/operation.h>
#include <weft/parallel.h>
#include <weft/resource.h>
#include <weft/run.h>
#include <weft/socket.h>
#include <weft/stream.h>
#include <weft/task.h>
#include <weft/transport.h>
#include <weft/worker.h>

#endif
