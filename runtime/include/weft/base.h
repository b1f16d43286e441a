/* The small types and attributes that every other header uses. */
#ifndef WF_BASE_H
#define WF_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What stands between these two is exported from the shared libraries. */
#define WF_PUBLIC_BEGIN _Pragma("GCC visibility push(default)")
#define WF_PUBLIC_END _Pragma("GCC visibility pop")

/* To gcc on Windows, "printf" is a dialect from before C99. */
#ifdef __clang__
#define WF_PRINTF_DIALECT printf
#else
#define WF_PRINTF_DIALECT gnu_printf
#endif

/* Have the compiler refuse a result that is dropped, and check the format at parameter `index`. */
#define WF_MUST_USE __attribute__((warn_unused_result))
#define WF_PRINTF(index) __attribute__((format(WF_PRINTF_DIALECT, index, (index) + 1)))

/* How many items an array has. */
#define WF_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A list of strings that ends in NULL, as a program's arguments do. */
#define WF_STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The `type` whose `member` is at `pointer`. */
#define WF_CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A view of bytes that something else owns. It need not end in a zero. */
typedef struct wf_bytes {
    const char *data;
    size_t size;
} wf_bytes;

/* The bytes of a C string, without its zero. */
static inline wf_bytes wf_string(const char *text) {
    return (wf_bytes){text, strlen(text)};
}

/* What every handle holds. Copy it freely: once its object is gone the generation no longer
 * matches, so a stale handle is recognised. The zero value refers to nothing. */
typedef struct wf_handle {
    struct wf_node *node;
    uint32_t generation;
    int32_t worker;
} wf_handle;

#endif
