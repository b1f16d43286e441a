/* Child processes on POSIX systems. posix_spawn() copies no memory, however large the server is. */
#include "os/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/call_posix.h"
#include "os/filesystem.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#elif !defined(__linux__)
extern char **environ;
#endif

/* Weft's own descriptors are all close-on-exec. Where it can, the child drops other libraries'
 * too. */
#ifdef POSIX_SPAWN_CLOEXEC_DEFAULT
#define CLOSING_FLAG POSIX_SPAWN_CLOEXEC_DEFAULT
#else
#define CLOSING_FLAG 0
#endif
#if defined(__FreeBSD__) || (defined(__GLIBC__) && __GLIBC_MINOR__ >= 34)
#define HAS_CLOSE_FROM 1
#endif

char **wf_os_environment(void) {
    return environ;
}

bool wf_os_same_variable(const char *one, const char *other, size_t name_size) {
    return memcmp(one, other, name_size) == 0;
}

/* The functions down to wf_os_spawn() give 0 or an errno value, as posix_spawn() does. */

static int make_pipe(int ends[2]) {
#ifdef __APPLE__
    if (pipe(ends) < 0) return errno;
#else
    if (pipe2(ends, O_CLOEXEC) < 0) return errno;
#endif

    /* If a standard stream of this process is closed, an end would have its number, and be lost
     * when the child's are put in place. */
    int error = 0;
    for (int index = 0; index < 2; index++) {
        int moved = fcntl(ends[index], F_DUPFD_CLOEXEC, WF_STANDARD_STREAMS);
        if (moved < 0) error = errno;
        close(ends[index]);
        ends[index] = moved;
    }
    return error;
}

/* `ends` receives this process's end of a pipe, and then the child's. */
static int redirect(posix_spawn_file_actions_t *actions, int number, wf_redirection how,
                    int ends[2]) {
    bool is_input = number == STDIN_FILENO;

    if (how == WF_REDIRECT_NOTHING)
        return posix_spawn_file_actions_addopen(actions, number, "/dev/null", O_RDWR, 0);
    if (how == WF_REDIRECT_OUTPUT)
        return posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, number);
    if (how == WF_REDIRECT_INHERIT) {
#ifdef POSIX_SPAWN_CLOEXEC_DEFAULT
        return posix_spawn_file_actions_addinherit_np(actions, number);
#else
        return 0;
#endif
    }

    int made[2] = {-1, -1};
    int error = make_pipe(made);
    ends[0] = made[is_input];
    ends[1] = made[!is_input];

    if (error == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0) error = errno;
    return error != 0 ? error : posix_spawn_file_actions_adddup2(actions, ends[1], number);
}

static int spawn_with(const wf_os_command *command, posix_spawn_file_actions_t *actions,
                      pid_t *id) {
    int error = 0;
    if (command->directory)
        error = posix_spawn_file_actions_addchdir_np(actions, command->directory);

    int number = WF_STANDARD_STREAMS;
    for (size_t index = 0; index < command->passed_count && error == 0; index++)
        error = posix_spawn_file_actions_adddup2(actions, (int)command->passed[index], number++);
#ifdef HAS_CLOSE_FROM
    if (error == 0) error = posix_spawn_file_actions_addclosefrom_np(actions, number);
#endif

    posix_spawnattr_t attributes;
    if (error == 0) error = posix_spawnattr_init(&attributes);
    if (error != 0) return error;

    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | CLOSING_FLAG);

    error = posix_spawnp(id, command->arguments[0], actions, &attributes, command->arguments,
                         command->environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

wf_status wf_os_spawn(const wf_os_command *command, wf_os_child *child) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0) return wf_os_failure(error);

    int ends[WF_STANDARD_STREAMS][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    for (int number = 0; number < WF_STANDARD_STREAMS && error == 0; number++)
        error = redirect(&actions, number, command->redirects[number], ends[number]);

    pid_t id = 0;
    if (error == 0) error = spawn_with(command, &actions, &id);
    posix_spawn_file_actions_destroy(&actions);

    *child = (wf_os_child){.handle = id, .id = id};
    for (int number = 0; number < WF_STANDARD_STREAMS; number++) {
        if (ends[number][1] >= 0) close(ends[number][1]);
        if (ends[number][0] >= 0 && error != 0) close(ends[number][0]);
        child->pipes[number] = error == 0 ? ends[number][0] : WF_NO_DESCRIPTOR;
    }
    return error == 0 ? WF_OK : wf_os_failure(error);
}

void wf_os_await_end(const wf_os_child *child) {
    siginfo_t unused;
    WF_UNINTERRUPTED(waitid(P_PID, (id_t)child->handle, &unused, WEXITED | WNOWAIT));
}

bool wf_os_reap(const wf_os_child *child, wf_exit *exit) {
    int status;
    if (WF_UNINTERRUPTED(waitpid((pid_t)child->handle, &status, 0)) < 0) return false;

    *exit = WIFEXITED(status) ? (wf_exit){WEXITSTATUS(status), 0} : (wf_exit){-1, WTERMSIG(status)};
    return true;
}

wf_status wf_os_terminate(const wf_os_child *child, bool by_force) {
    /* Some systems do not find a child that has ended and is yet to be reaped. */
    int result = kill((pid_t)child->handle, by_force ? SIGKILL : SIGTERM);
    return result < 0 && errno == ESRCH ? WF_OK : wf_os_checked(result);
}
