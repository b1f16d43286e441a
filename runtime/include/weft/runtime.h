/* The whole runtime layer. */
#ifndef WF_RUNTIME_H
#define WF_RUNTIME_H

#include <weft/adapter.h>
#include <weft/broadcast.h>
#include <weft/channel.h>
#include <weft/clock.h>
#include <weft/datagram.h>
#include <weft/descriptor.h>
#include <weft/file.h>
#include <weft/group.h>
#include <weft/interval.h>
#include <weft/log.h>
#include <weft/memory.h>
#include <weft/metrics.h>
#include <weft/offload.h>
#include <weft/operation.h>
#include <weft/parallel.h>
#include <weft/pool.h>
#include <weft/process.h>
#include <weft/random.h>
#include <weft/repeat.h>
#include <weft/resource.h>
#include <weft/run.h>
#include <weft/semaphore.h>
#include <weft/shared.h>
#include <weft/signal.h>
#include <weft/simulation.h>
#include <weft/single_flight.h>
#include <weft/socket.h>
#include <weft/stream.h>
#include <weft/supervision.h>
#include <weft/sweep.h>
#include <weft/table.h>
#include <weft/task.h>
#include <weft/task_dump.h>
#include <weft/transport.h>
#include <weft/worker.h>

#endif
