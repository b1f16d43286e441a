/* Hints for the compiler, and for AddressSanitizer, which sees nothing inside a pool unless told. */
#ifndef WF_OS_COMPILER_H
#define WF_OS_COMPILER_H

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a slow path out of its caller, so that the fast path saves no registers for it. */
#define WF_NOINLINE __attribute__((noinline))

#ifdef __SANITIZE_ADDRESS__
#define WF_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WF_ADDRESS_SANITIZER
#endif
#endif

#ifdef WF_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define WF_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define WF_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define WF_POISON(memory, size) ((void)0)
#define WF_UNPOISON(memory, size) ((void)0)
#endif

#endif
