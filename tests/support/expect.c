/* Assertions about statuses and messages. */
#include "internal.h"

#include <string.h>

void test_succeeds(const char *file, int line, const char *call, int32_t status) {
    if (status != USMCL_SUCCESS)
        FAIL_AT(file, line, "%s gave %s: %s", call, usmcl_status_name(status), usmcl_last_message());
}

void test_fails(const char *file, int line, const char *call, int32_t status, int32_t expected,
                const char *const *words) {
    if (status != expected)
        FAIL_AT(file, line, "%s gave %s, not %s: %s", call, usmcl_status_name(status),
                usmcl_status_name(expected), status ? usmcl_last_message() : "no message");
    test_contains(file, line, usmcl_last_message(), words);
}

void test_contains(const char *file, int line, const char *text, const char *const *words) {
    if (!text)
        FAIL_AT(file, line, "%s", "there is no text");
    for (; *words; words++)
        if (!strstr(text, *words))
            FAIL_AT(file, line, "\"%s\" is missing from: %s", *words, text);
}
