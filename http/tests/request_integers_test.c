/* Numbers in the path, the query and the form, as a client sees them taken and refused. */
#include <inttypes.h>

#include <weft/http.h>

#include "stage.h"

WF_TASK(show_numbers, {
    wf_request *request;
    int64_t path, query, form;
}) {
    self->query = self->form = 7;
    WF_TRY(wf_param_integer(self->request, "path", INT64_MIN, INT64_MAX, &self->path));
    WF_TRY(wf_query_integer(self->request, "query", 1, 100, &self->query));
    WF_TRY(wf_form_integer(self->request, "form", -5, 5, &self->form));
    WF_RETURN(wf_replyf(self->request, 200, "%" PRId64 " %" PRId64 " %" PRId64, self->path,
                        self->query, self->form));
}
WF_END;

static const wf_route routes[] = {
    WF_ROUTE("POST /{path}", WF_TASK_HANDLER(show_numbers), .reads_body = true),
    WF_ROUTE("POST /misnamed/{other}", WF_TASK_HANDLER(show_numbers), .reads_body = true),
    {0},
};

static const struct example {
    const char *target, *form;
    int status;
    const char *answer;
} examples[] = {
    {"/1?query=100", "form=-5", 200, "1 100 -5"},
    {"/+010?query=+1+", "form=%2B5", 200, "10 1 5"},
    {"/9223372036854775807", "", 200, "9223372036854775807 7 7"},
    {"/-9223372036854775808?query=", "form=+", 200, "-9223372036854775808 7 7"},
    {"/9223372036854775808", "", 400, "path must be a whole number"},
    {"/-9223372036854775809", "", 400, "path must be a whole number"},
    {"/-", "", 400, "path must be a whole number"},
    {"/0x1", "", 400, "path must be a whole number"},
    {"/1?query=0", "", 400, "query must be a whole number from 1 to 100"},
    {"/1?query=101", "", 400, "query must be a whole number from 1 to 100"},
    {"/1", "form=1.5", 400, "form must be a whole number from -5 to 5"},
    {"/1?other=%", "", 400, "read the query"},
    {"/misnamed/1", "", 500, "Internal Server Error"},
};

WF_TASK(numbers_are_taken_whole_and_in_range_or_refused, {
    stage stage;
    const struct example *each;
}) {
    WF_TRY(stage_open(&self->stage));
    wf_spawn_op(wf_http_serve(self->stage.listener, routes, NULL));

    for (self->each = examples; self->each < examples + WF_COUNT_OF(examples); self->each++) {
        stage_send(&self->stage,
                   (wf_client_request){
                       .method = "POST",
                       .target = self->each->target,
                       .headers = WF_HEADERS({"Content-Type", "application/x-www-form-urlencoded"}),
                       .body = wf_string(self->each->form)});
        WF_TRY(self->stage.call);
        EXPECT_EQUAL(wf_response_status(self->stage.response), self->each->status);
        EXPECT_CONTAINS(wf_text(self->stage.response), self->each->answer);
    }

    EXPECT_CONTAINS(logged_text(), "read {path}: the route has no such parameter");
    wf_shutdown();
}
WF_END;
SIMULATED_TEST(numbers_are_taken_whole_and_in_range_or_refused)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_are_taken_whole_and_in_range_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
