/* Telling the sanitizers which of a pool's bytes are free, which reads race by design, and which
 * descriptors are closed behind their back. */
#ifndef WF_OS_SANITIZER_H
#define WF_OS_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__)
#define WF_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WF_ADDRESS_SANITIZER 1
#endif
#endif

#if defined(__SANITIZE_THREAD__)
#define WF_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WF_THREAD_SANITIZER 1
#endif
#endif

#define WF_UNSANITIZED __attribute__((no_sanitize("address", "thread")))

#ifdef WF_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define WF_POISON(bytes, size) __asan_poison_memory_region(bytes, size)
#define WF_UNPOISON(bytes, size) __asan_unpoison_memory_region(bytes, size)
#else
#define WF_POISON(bytes, size) ((void)0)
#define WF_UNPOISON(bytes, size) ((void)0)
#endif

/* Before a close that is no call of the C library's. Else the number's next user seems to race with
 * its last. gcc has the hook, but not its header. */
#ifdef WF_THREAD_SANITIZER
void __sanitizer_syscall_pre_impl_close(long descriptor);
#define WF_NOTE_CLOSE(descriptor) __sanitizer_syscall_pre_impl_close(descriptor)
#else
#define WF_NOTE_CLOSE(descriptor) ((void)0)
#endif

#endif
