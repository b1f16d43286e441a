/* The whole runtime layer. */
#ifndef WF_RUNTIME_H
#define WF_RUNTIME_H

#include <weft/broadcast.h>
#include <weft/channel.h>
#include <weft/clock.h>
#include <weft/descriptor.h>
#include <weft/interval.h>
#include <weft/log.h>
#include <weft/memory.h>
#include <weft/operation.h>
#include <weft/parallel.h>
#include <weft/pool.h>
#include <weft/resource.h>
#include <weft/run.h>
#include <weft/semaphore.h>
#include <weft/shared.h>
#include <weft/simulation.h>
#include <weft/single_flight.h>
#include <weft/socket.h>
#include <weft/stream.h>
#include <weft/task.h>
#include <weft/transport.h>
#include <weft/worker.h>

#endif
