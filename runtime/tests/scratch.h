/* A fresh, empty working directory for a test. */
#ifndef WF_TESTS_SCRATCH_H
#define WF_TESTS_SCRATCH_H

#include "streams.h"

/* Defines `test_NAME`, which runs the task `name` in such a directory, removes that, and asserts
 * that no descriptor has leaked. */
#define FILE_TEST(name, workers)            \
    static void test_##name(void **state) { \
        (void)state;                        \
        enter_scratch();                    \
        RUN_TASK(workers, name);            \
        leave_scratch();                    \
    }

void enter_scratch(void);
void leave_scratch(void);

/* The byte at `offset` of the files that make_numbered_file() makes. */
static inline char numbered_byte(uint64_t offset) {
    return numbered_bytes(offset, 1).data[0];
}

/* With `cold`, it asks the system to forget what it has cached of the file. */
void make_numbered_file(const char *path, size_t size, bool cold);

#endif
