/* Telling one version of a file from every other. */
#ifndef WF_HANDLERS_FILE_IDENTITY_H
#define WF_HANDLERS_FILE_IDENTITY_H

#include <weft/file.h>

/* A hash. A deploy can keep a file's size and `modified` as they were, but not its `changed`. */
static inline uint64_t wf_file_identity(const wf_metadata *metadata) {
    const uint64_t facts[] = {metadata->size, metadata->inode, (uint64_t)metadata->changed,
                              (uint64_t)metadata->modified};
    uint64_t hash = 0;
    for (size_t i = 0; i < WF_COUNT_OF(facts); i++) {
        hash = (hash ^ facts[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

#endif
