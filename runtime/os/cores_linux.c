/* The usable cores on Linux: the affinity mask, and the control group's CPU quota. */
#include "os/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CPUS = 8192
};

/* Reads up to two numbers from a file. What is missing or is no number, such as "max", is 0. */
static void read_numbers(const char *directory, const char *name, long long numbers[2]) {
    char text[PATH_MAX + 32];
    numbers[0] = numbers[1] = 0;

    snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file) return;

    if (fgets(text, sizeof text, file)) {
        char *rest;
        numbers[0] = strtoll(text, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    fclose(file);
}

static int quota_of(const char *directory) {
    long long quota[2];
    long long period[2];

    read_numbers(directory, "cpu.max", quota);
    period[0] = quota[1];
    if (period[0] == 0) {
        read_numbers(directory, "cpu.cfs_quota_us", quota);
        read_numbers(directory, "cpu.cfs_period_us", period);
    }
    if (quota[0] <= 0 || period[0] <= 0) return INT_MAX;

    long long cores = (quota[0] - 1) / period[0] + 1;
    return cores < INT_MAX ? (int)cores : INT_MAX;
}

/* `line` is "ID:CONTROLLERS:PATH"; version 2 names no controllers. */
static int quota_along(char *line, const char *root) {
    line[strcspn(line, "\n")] = '\0';
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !strstr(controllers, "cpu"))) return INT_MAX;

    int tightest = INT_MAX;
    for (;;) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%s/%s%s", root, controllers, line);
        int cores = quota_of(directory);
        if (cores < tightest) tightest = cores;

        char *slash = strrchr(line, '/');
        if (!slash) return tightest;
        *slash = '\0';
    }
}

int wf_cgroup_cores(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file) return INT_MAX;

    int tightest = INT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        int cores = quota_along(line, root);
        if (cores < tightest) tightest = cores;
    }
    fclose(file);
    return tightest;
}

int wf_usable_cores(void) {
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) != 0) return 1;

    int allowed = CPU_COUNT_S(sizeof mask, mask);
    int quota = wf_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    return quota < allowed ? quota : allowed;
}
