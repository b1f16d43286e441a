/* What the log's default sink writes to standard error. */
#include <stdio.h>
#include <unistd.h>

#include <weft/log.h>
#include <weft/status.h>

#include "harness.h"

enum {
    LONGEST_TEXT = WF_MESSAGE_SIZE - 1
};

static const char *written_for(wf_log_level level, const char *text) {
    FILE *file = tmpfile();
    int original = dup(STDERR_FILENO);
    assert_true(file && original >= 0);

    assert_int_equal(dup2(fileno(file), STDERR_FILENO), STDERR_FILENO);
    wf_log(level, "%s", text);
    assert_int_equal(dup2(original, STDERR_FILENO), STDERR_FILENO);
    close(original);

    static char written[8 * WF_MESSAGE_SIZE];
    ssize_t size = pread(fileno(file), written, sizeof written - 1, 0);
    written[size > 0 ? size : 0] = '\0';
    assert_int_equal(fclose(file), 0);
    return written;
}

static void test_a_line_is_its_level_and_its_text(void **state) {
    (void)state;
    assert_string_equal(written_for(WF_LOG_INFO, "100% done"), "info: 100% done\n");
    assert_string_equal(written_for(WF_LOG_ERROR, ""), "error: \n");
    assert_string_equal(written_for(WF_LOG_DEBUG, "hidden"), "");
}

static void test_the_longest_line_is_written_whole(void **state) {
    (void)state;
    char text[2 * WF_MESSAGE_SIZE] = "";
    memset(text, '\n', sizeof text - 1);

    const char *line = written_for(WF_LOG_WARNING, text);
    assert_int_equal(strlen(line), strlen("warning: \n") + LONGEST_TEXT * strlen("\\x0a"));
    assert_string_equal(strrchr(line, '\\'), "\\x0a\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_line_is_its_level_and_its_text),
        cmocka_unit_test(test_the_longest_line_is_written_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
