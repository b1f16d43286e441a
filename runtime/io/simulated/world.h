/* The simulated world: its clock, its chance, and the packets that are on their way. */
#ifndef WF_IO_SIMULATED_WORLD_H
#define WF_IO_SIMULATED_WORLD_H

#include <weft/descriptor.h>
#include <weft/list.h>
#include <weft/random.h>
#include <weft/simulation.h>

#include "io/simulated/host.h"

/* Each protocol has its own kinds of packet, which differ in `arrive`. */
typedef struct wf_packet {
    wf_link link;
    wf_time due;

    /* Takes the packet over. It is one block from malloc(). */
    void (*arrive)(struct wf_packet *packet);

    wf_route *route;
    wf_descriptor sender, receiver;
    size_t size;
    size_t taken; /* by the receiver, so far */
    char bytes[];
} wf_packet;

typedef struct wf_world {
    wf_simulation settings;
    wf_time now;
    wf_random chance;
    wf_random entropy; /* apart from `chance`, so that asking for some changes nothing else */
    wf_link in_flight; /* by `due`, and equals in the order of sending */
    wf_link timers;    /* the same; apart, or every packet would be sorted past them all */
    wf_hosts hosts;

    /* By descriptor. Numbers are not reused, so a packet can outlive its socket. */
    struct wf_simulated_socket **sockets;
    size_t socket_count, socket_capacity;
    wf_link noticed; /* the sockets that have news for the driver */
} wf_world;

/* NULL on a thread that runs no simulation. */
extern _Thread_local wf_world *wf_this_world;

/* Makes `world` this thread's. Fails only with WF_NO_MEMORY. */
wf_status wf_world_open(wf_world *world, const wf_simulation *settings);
void wf_world_close(void);

/* A number from 0 to `limit` - 1. */
uint64_t wf_world_choose(uint64_t limit);
void wf_world_entropy(void *bytes, size_t size);

/* A zeroed packet with room for `size` bytes, or NULL. */
wf_packet *wf_packet_make(void (*arrive)(wf_packet *packet), size_t size);
void wf_packets_free(wf_link *packets);

/* When a packet that left now would arrive. */
wf_time wf_world_arrival(const wf_route *route);

/* Has the packet arrive at `due`, or once its route is healed. One with no route is a timer. */
void wf_world_send(wf_packet *packet, wf_time due);
void wf_world_heal(wf_route *route);

/* When the next packet is due, or WF_FOREVER. */
wf_time wf_world_next(void);

/* Hands over every packet that is due. */
void wf_world_deliver(void);

#endif
