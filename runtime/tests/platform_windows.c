/* Which system the tests run on: Windows, or wine in its place. */
#include "harness.h"
#include "os/call_windows.h"

bool is_windows(void) {
    return true;
}

bool is_under_wine(void) {
    return GetProcAddress(GetModuleHandleW(L"ntdll"), "wine_get_version") != NULL;
}
