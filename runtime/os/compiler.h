/* Hints for the compiler. */
#ifndef WF_OS_COMPILER_H
#define WF_OS_COMPILER_H

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a slow path out of its caller, so that the fast path saves no registers for it. */
#define WF_NOINLINE __attribute__((noinline))

#endif
