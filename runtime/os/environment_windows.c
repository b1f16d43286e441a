/* The environment in UTF-8: a copy of the system's, made anew when that has changed. */
#include <stdlib.h>

#include "os/call_windows.h"
#include "os/spawn.h"

static SRWLOCK lock = SRWLOCK_INIT;
static char **variables; /* and after their NULL, the block that they point into */
static size_t variable_count, block_size;

static bool is_current(const char *block, size_t size) {
    return variables && size == block_size &&
           memcmp(variables + variable_count + 1, block, size) == 0;
}

static void keep(const char *block, size_t size, size_t count) {
    char **made = malloc((count + 1) * sizeof *made + size);
    if (!made) return;

    char *next = memcpy(made + count + 1, block, size);
    for (size_t index = 0; index < count; index++, next += strlen(next) + 1)
        made[index] = next;
    made[count] = NULL;

    free(variables);
    variables = made;
    variable_count = count;
    block_size = size;
}

static void refresh(const wchar_t *wide) {
    size_t count = 0;
    int length = 0;
    for (; wide[length]; count++)
        length += (int)wcslen(wide + length) + 1;

    int room = 3 * length + 1;
    char *block = malloc((size_t)room);
    if (!block) return;

    size_t size = (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, length, block, room, NULL, NULL);
    if (!is_current(block, size)) keep(block, size, count);
    free(block);
}

char **wf_os_environment(void) {
    wchar_t *wide = GetEnvironmentStringsW();

    AcquireSRWLockExclusive(&lock);
    if (wide) refresh(wide);
    char **current = variables;
    ReleaseSRWLockExclusive(&lock);

    if (wide) FreeEnvironmentStringsW(wide);
    return current;
}

bool wf_os_same_variable(const char *one, const char *other, size_t name_size) {
    return _strnicmp(one, other, name_size) == 0;
}
