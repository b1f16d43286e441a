/* Which system the tests run on: not Windows. */
#include "harness.h"

bool is_windows(void) {
    return false;
}

bool is_under_wine(void) {
    return false;
}
