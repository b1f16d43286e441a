/* Scratch directories and numbered files. */
#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <weft/file.h>

static char scratch[4096];
static int earlier_directory;
static int earlier_descriptors;

#ifdef WF_LIBKQUEUE
#include <sys/event.h>

void libkqueue_drain_pending_close(void); /* exported, but in no header */
#endif

static int count_descriptors(void) {
#ifdef WF_LIBKQUEUE
    /* It keeps two from its first queue on, and closes those of a queue later, on a thread. */
    close(kqueue());
    libkqueue_drain_pending_close();
#endif

    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

void enter_scratch(void) {
    snprintf(scratch, sizeof scratch, "%s/weft-XXXXXX", wf_temporary_directory());
    assert_non_null(mkdtemp(scratch));

    earlier_directory = open(".", O_RDONLY | O_CLOEXEC);
    assert_int_equal(chdir(scratch), 0);
    earlier_descriptors = count_descriptors();
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch(void) {
    assert_int_equal(count_descriptors(), earlier_descriptors);
    assert_int_equal(fchdir(earlier_directory), 0);
    close(earlier_directory);
    assert_int_equal(nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void make_numbered_file(const char *path, size_t size, bool cold) {
    char *bytes = malloc(size);
    for (size_t offset = 0; bytes && offset < size; offset++)
        bytes[offset] = numbered_byte(offset);

    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    EXPECT_EQUAL(write(file, bytes, size), size);
    if (cold) EXPECT_EQUAL(fsync(file), 0);
#ifdef POSIX_FADV_DONTNEED
    if (cold) posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
#endif

    close(file);
    free(bytes);
}
