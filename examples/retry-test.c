/* How to test a service in a simulation: a client that retries, against a server that is flaky.
 *
 * The client pays, and tries again until it hears that the payment went through. That must never
 * charge twice, even when only the answer was lost. With --forget-key it can, and the test finds a
 * seed that shows how. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/http.h>

#include "support/program.h"

enum {
    SEEDS = 300
};

/* ---- The code under test, which knows nothing of the simulation ---- */

typedef struct ledger {
    int charges;
    char latest_key[32];
} ledger;

static wf_status charge(wf_request *request) {
    ledger *books = wf_app_state(request);
    const char *key = wf_header(request, "Idempotency-Key");

    if (!key || strcmp(key, books->latest_key) != 0) books->charges++;
    snprintf(books->latest_key, sizeof books->latest_key, "%s", key ? key : "");
    return wf_reply(request, 200, wf_string("paid"));
}

WF_TASK(try_to_pay, {
    const char *key;
    wf_response *response;
}) {
    WF_TRY(
        wf_http_send(WF_DEFAULT_CLIENT,
                     &(wf_client_request){
                         .method = "POST",
                         .url = "http://bank/charge",
                         .headers = self->key ? WF_HEADERS({"Idempotency-Key", self->key}) : NULL},
                     &self->response));

    int status = wf_response_status(self->response);
    if (status != 200) WF_RETURN(wf_fail(WF_BUSY, "pay: the bank answered %d", status));
}
WF_END;

static wf_op pay(const char *key) {
    static const wf_retry_options patiently = {.attempts = 30, .attempt_timeout = WF_SECONDS(2)};
    return wf_retry(&patiently, try_to_pay, .key = key);
}

/* ---- The test ---- */

/* In a simulation even entropy comes from the seed. */
static wf_status flake(wf_request *request) {
    uint8_t chance;
    wf_status status = wf_entropy(&chance, sizeof chance);
    if (status != WF_OK) return status;

    return chance % 3 == 0 ? wf_reply(request, 503, wf_string("not now")) : charge(request);
}

WF_TASK(flaky_bank, {
    ledger *books;
    wf_listener listener;
}) {
    WF_TRY(wf_simulate_host("bank"));
    WF_TRY(wf_listen("[::]:80", NULL, &self->listener));
    WF_TRY(wf_http_serve(self->listener, WF_ROUTES(WF_ROUTE("POST /charge", flake)),
                         &(wf_http_options){.state = self->books}));
}
WF_END;

WF_TASK(outage, {}) {
    WF_TRY(wf_sleep(WF_MILLIS(8)));
    WF_TRY(wf_simulate_partition("main", "bank"));
    WF_TRY(wf_sleep(WF_SECONDS(5)));
    WF_TRY(wf_simulate_heal("main", "bank"));
}
WF_END;

WF_TASK(pays_exactly_once, {
    const char *key;
    ledger books;
}) {
    wf_spawn(flaky_bank, .books = &self->books);
    wf_spawn(outage);
    WF_TRY(pay(self->key));

    wf_shutdown();
    WF_TRY(wf_children());
    if (self->books.charges != 1)
        WF_RETURN(wf_fail(WF_FAILED, "the bank charged %d times", self->books.charges));
}
WF_END;

int main(int argc, char **argv) {
    bool forgets_key = false;
    const example_flag flags[] = {
        {"forget-key", NULL, "give the client a bug for the test to find", example_switch,
         .target = &forgets_key},
        {0},
    };
    example_program program = {
        .name = "retry-test",
        .summary = "Tests a retrying client against a flaky server, in a simulation.",
        .flags = flags,
    };
    example_parse(&program, argc, argv);

    const char *key = forgets_key ? NULL : "order-1";
    const wf_simulation rough = {.shuffles_turns = true, .reset_one_in = 20};
    wf_log_set_level(WF_LOG_WARNING);

    wf_status status = wf_sweep_seeds(&rough, SEEDS, pays_exactly_once, .key = key);
    if (status == WF_OK) status = wf_sweep_cancellations(&rough, pays_exactly_once, .key = key);
    if (status != WF_OK) {
        fprintf(stderr, "%s\n", wf_message(status));
        return EXIT_FAILURE;
    }

    puts("Paid exactly once with every seed, and leaked nothing wherever it was cancelled.");
    return EXIT_SUCCESS;
}
