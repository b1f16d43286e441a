/* Hints for the compiler. */
#ifndef WF_OS_COMPILER_H
#define WF_OS_COMPILER_H

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a slow path out of its caller, so that the fast path saves no registers for it. */
#define WF_NOINLINE __attribute__((noinline))

/* Keeps a hot path whole, where a call would cost as much as the work. */
#define WF_ALWAYS_INLINE __attribute__((always_inline)) inline

/* Begins to take a cache line from other cores. The builtin only shares it, on baseline x86-64. */
static inline void wf_prefetch_for_write(const void *address) {
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Passes some tens of cycles, `count` times, without touching memory. */
static inline void wf_spin(int count) {
    while (count-- > 0) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#else
        __asm__ volatile("");
#endif
    }
}

#endif
