/* The simulated world's clock, chance and packets. */
#include "io/simulated/world.h"

#include <stdlib.h>

/* Not zero, which programs like to use for "never". */
#define FIRST_TIME WF_SECONDS(1)

_Thread_local wf_world *wf_this_world;

static wf_packet *packet_of(wf_link *link) {
    return WF_CONTAINER_OF(link, wf_packet, link);
}

wf_status wf_world_open(wf_world *world, const wf_simulation *settings) {
    *world = (wf_world){.settings = *settings, .now = FIRST_TIME};
    wf_random_split(wf_random_from_seed(settings->seed), &world->chance, &world->entropy);
    if (settings->least_latency == 0 && settings->most_latency == 0) {
        world->settings.least_latency = WF_MILLIS(1);
        world->settings.most_latency = WF_MILLIS(2);
    }
    wf_list_init(&world->in_flight);
    wf_list_init(&world->timers);
    wf_list_init(&world->noticed);

    wf_status status = wf_hosts_open(&world->hosts);
    if (status == WF_OK) wf_this_world = world;
    return status;
}

void wf_world_close(void) {
    wf_world *world = wf_this_world;

    for (wf_route *route = world->hosts.routes; route; route = route->next)
        wf_packets_free(&route->held);
    wf_packets_free(&world->in_flight);
    wf_packets_free(&world->timers);
    wf_hosts_close(&world->hosts);
    free(world->sockets);
    wf_this_world = NULL;
}

uint64_t wf_world_choose(uint64_t limit) {
    return wf_random_word(&wf_this_world->chance) % limit;
}

void wf_world_entropy(void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++)
        ((uint8_t *)bytes)[index] = (uint8_t)wf_random_word(&wf_this_world->entropy);
}

wf_packet *wf_packet_make(void (*arrive)(wf_packet *packet), size_t size) {
    wf_packet *packet = calloc(1, sizeof *packet + size);
    if (packet) {
        packet->arrive = arrive;
        packet->size = size;
    }
    return packet;
}

void wf_packets_free(wf_link *packets) {
    WF_LIST_EACH (link, packets)
        free(packet_of(link));
    wf_list_init(packets);
}

wf_time wf_world_arrival(const wf_route *route) {
    const wf_world *world = wf_this_world;
    wf_duration latency = route->latency;

    if (latency < 0) {
        wf_duration spread = world->settings.most_latency - world->settings.least_latency;
        latency = world->settings.least_latency;
        if (spread > 0) latency += (wf_duration)wf_world_choose((uint64_t)spread + 1);
    }
    return latency < WF_FOREVER - world->now ? world->now + latency : WF_FOREVER;
}

void wf_world_send(wf_packet *packet, wf_time due) {
    wf_link *queue = packet->route ? &wf_this_world->in_flight : &wf_this_world->timers;
    packet->due = due;

    /* A new packet is most often among the last. */
    wf_link *later = queue;
    while (later->previous != queue && packet_of(later->previous)->due > due)
        later = later->previous;
    wf_list_append(later, &packet->link);
}

/* What was held is overdue, so it comes ahead of what its connections have sent since. */
void wf_world_heal(wf_route *route) {
    route->partitioned = false;
    for (wf_link *link; (link = wf_list_pop(&route->held));)
        wf_world_send(packet_of(link), packet_of(link)->due);
}

static wf_time first_due(wf_link *queue) {
    return wf_list_is_empty(queue) ? WF_FOREVER : packet_of(queue->next)->due;
}

static wf_link *next_queue(void) {
    wf_link *timers = &wf_this_world->timers, *in_flight = &wf_this_world->in_flight;
    return first_due(timers) <= first_due(in_flight) ? timers : in_flight;
}

wf_time wf_world_next(void) {
    return first_due(next_queue());
}

void wf_world_deliver(void) {
    while (wf_world_next() <= wf_this_world->now) {
        wf_packet *packet = packet_of(wf_list_pop(next_queue()));

        if (packet->route && packet->route->partitioned)
            wf_list_append(&packet->route->held, &packet->link);
        else
            packet->arrive(packet);
    }
}
