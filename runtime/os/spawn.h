/* What child processes need from the system. A failure has the bare cause as its wf_message(). */
#ifndef WF_OS_SPAWN_H
#define WF_OS_SPAWN_H

#include <weft/descriptor.h>
#include <weft/process.h>

enum {
    WF_STANDARD_STREAMS = 3
};

typedef struct wf_os_command {
    char **arguments;
    char **environment;    /* the whole of it */
    const char *directory; /* may be NULL */
    wf_redirection redirects[WF_STANDARD_STREAMS];

    /* POSIX only: these become the child's descriptors from 3 on. None may have such a number. */
    const wf_descriptor *passed;
    size_t passed_count;
} wf_os_command;

typedef struct wf_os_child {
    intptr_t handle;
    int64_t id;

    /* This process's ends; WF_NO_DESCRIPTOR where there is no pipe. */
    wf_descriptor pipes[WF_STANDARD_STREAMS];
} wf_os_child;

/* This process's "NAME=value" strings, ending in NULL. */
char **wf_os_environment(void);

/* Whether two names, each of `name_size` bytes, mean one variable. */
bool wf_os_same_variable(const char *one, const char *other, size_t name_size);

/* Blocks until the program runs. */
wf_status wf_os_spawn(const wf_os_command *command, wf_os_child *child);

/* Blocks until the child has ended. Its handle is still safe to signal, until it is reaped. */
void wf_os_await_end(const wf_os_child *child);

/* For a child that has ended. False if something else took its exit status. */
bool wf_os_reap(const wf_os_child *child, wf_exit *exit);

wf_status wf_os_terminate(const wf_os_child *child, bool by_force);

#endif
