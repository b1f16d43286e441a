/* Handshakes: what they agree, whom they trust, which sessions resume, and how they fail. */
#include "tls_ends.h"

#include <stdio.h>

static wf_tls_info describe(wf_stream stream) {
    wf_tls_info info = {.version = "", .cipher = "", .alpn = wf_string("")};
    EXPECT(wf_tls_describe(stream, &info));
    return info;
}

static const char *first_name_of_peer(wf_stream stream) {
    wf_tls_peer peer;
    return wf_tls_peer_certificate(stream, &peer) == WF_OK ? peer.names[0] : "none";
}

WF_TASK(both_ends_describe_what_was_agreed, {
    tls_ends ends;
    wf_tls_peer peer;
    wf_tls_info info;
}) {
    self->ends.accept_options.alpn = "h2, http/1.1";
    self->ends.connect_options.alpn = "http/1.1,h2";
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));

    self->info = describe(self->ends.at_server);
    EXPECT_CONTAINS(self->info.version, "TLSv1.3");
    EXPECT_CONTAINS(self->info.cipher, "TLS_AES_128_GCM_SHA256");
    EXPECT_CONTAINS(self->info.server_name, "localhost");
    EXPECT_BYTES(self->info.alpn, "h2");
    EXPECT_BYTES(describe(self->ends.at_client).alpn, "h2");
    EXPECT(!self->info.resumed);

    EXPECT_EQUAL(wf_tls_peer_certificate(self->ends.at_server, &self->peer), WF_NOT_FOUND);
    WF_TRY(wf_tls_peer_certificate(self->ends.at_client, &self->peer));
    EXPECT_CONTAINS(self->peer.subject, "CN=Weft development");
    EXPECT_CONTAINS(self->peer.issuer, self->peer.subject);
    if (EXPECT_EQUAL(self->peer.name_count, 3)) EXPECT_CONTAINS(self->peer.names[2], "::1");
    EXPECT(self->peer.der.size > 200 && self->peer.der.data[0] == 0x30);

    WF_TRY(close_tls_ends(&self->ends));
    EXPECT(!wf_tls_describe(self->ends.at_client, &self->info));
}
WF_END;
TASK_TEST(both_ends_describe_what_was_agreed, 0)

WF_TASK(ends_without_a_common_protocol_both_say_so, { tls_ends ends; }) {
    self->ends.accept_options.alpn = "imap";
    self->ends.connect_options.alpn = "h2";
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));

    EXPECT_CONTAINS(self->ends.server_message, "no common application protocol");
    EXPECT_CONTAINS(self->ends.client_message, "no common application protocol");
}
WF_END;
TASK_TEST(ends_without_a_common_protocol_both_say_so, 0)

WF_TASK(tls_starts_in_the_middle_of_a_conversation, {
    tls_ends ends;
    wf_bytes line;
}) {
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_over_loopback(NULL, &self->ends.at_client, &self->ends.at_server));
    WF_TRY(wf_write(self->ends.at_client, wf_string("STARTTLS\r\n")));
    WF_TRY(wf_read_line(self->ends.at_server, 99, &self->line));

    WF_TRY(secure_tls_ends(&self->ends));
    WF_TRY(wf_write(self->ends.at_client, wf_string("secret\r\n")));
    WF_TRY(wf_read_line(self->ends.at_server, 99, &self->line));
    EXPECT_BYTES(self->line, "secret");
    WF_TRY(close_tls_ends(&self->ends));
}
WF_END;
TASK_TEST(tls_starts_in_the_middle_of_a_conversation, 0)

WF_TASK(plain_text_before_a_handshake_is_never_taken_as_secure, { tls_ends ends; }) {
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_over_loopback(NULL, &self->ends.at_client, &self->ends.at_server));
    WF_TRY(wf_write(self->ends.at_client, wf_string("GET / HTTP/1.1\r\n\r\n")));
    WF_TRY(secure_tls_ends(&self->ends));

    EXPECT_EQUAL(self->ends.server_status, WF_PROTOCOL);
    EXPECT_CONTAINS(self->ends.server_message, "plain HTTP was sent to a TLS port");
}
WF_END;
TASK_TEST(plain_text_before_a_handshake_is_never_taken_as_secure, 0)

WF_TASK(a_silent_peer_times_out, {
    tls_ends ends;
    wf_bytes data;
}) {
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_over_loopback(NULL, &self->ends.at_client, &self->ends.at_server));

    EXPECT_RESULT(WF_TIMED_OUT, wf_tls_accept(self->ends.server, self->ends.at_server, NULL,
                                              &self->ends.at_server));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "TLS handshake with a client: timed out");
    EXPECT_RESULT(WF_RESET, wf_read(self->ends.at_client, &self->data));
}
WF_END;
SIMULATED_TEST(a_silent_peer_times_out)

/* ---- Names and trust ---- */

static const struct {
    const char *host;
    const char *sent; /* NULL: no name; "": the handshake fails */
} hosts[] = {
    {"svc.test", "svc.test"},
    {"SVC.Test.", "svc.test"},
    {"a.wild.test", "a.wild.test"},
    {"127.0.0.1", NULL},
    {"::1", NULL},
    {"other.test", ""},
    {"wild.test", ""},
    {"a.b.wild.test", ""},
    {"127.0.0.2", ""},
};

static void check_host(const tls_ends *ends, const char *sent) {
    if (sent && !*sent) {
        EXPECT_EQUAL(ends->client_status, WF_UNTRUSTED);
        EXPECT_CONTAINS(ends->client_message, "wrong name: it is for svc.test, *.wild.test, 127.0");
        EXPECT_CONTAINS(ends->server_message, "rejected our certificate");
        return;
    }

    const char *name = describe(ends->at_server).server_name;
    EXPECT(sent ? name && strcmp(name, sent) == 0 : !name);
    EXPECT(!describe(ends->at_server).resumed || strcmp(ends->host, "SVC.Test.") == 0);
}

WF_TASK(a_client_checks_the_name_or_the_address, {
    tls_ends ends;
    size_t i;
}) {
    WF_TRY(wf_tls_self_signed("svc.test, *.wild.test, 127.0.0.1, ::1",
                              &self->ends.server_options.certificate));
    WF_TRY(open_tls_ends(&self->ends));

    for (; self->i < WF_COUNT_OF(hosts); self->i++) {
        self->ends.host = hosts[self->i].host;
        WF_TRY(connect_tls_ends(&self->ends));
        check_host(&self->ends, hosts[self->i].sent);
        if (self->ends.client_status == WF_OK) WF_TRY(close_tls_ends(&self->ends));
    }
}
WF_END;
TASK_TEST(a_client_checks_the_name_or_the_address, 0)

WF_TASK(a_name_that_would_switch_the_check_off_is_refused, {
    wf_tls_client client;
    wf_stream stream;
}) {
    EXPECT_RESULT(WF_INVALID, wf_tls_connect(self->client, self->stream, "", NULL, &self->stream));
    EXPECT_RESULT(WF_INVALID, wf_tls_connect(self->client, self->stream, ".", NULL, &self->stream));
    EXPECT_RESULT(WF_INVALID,
                  wf_tls_connect(self->client, self->stream, NULL, NULL, &self->stream));
    EXPECT_RESULT(WF_INVALID,
                  wf_tls_connect(self->client, self->stream, ".test", NULL, &self->stream));
}
WF_END;
TASK_TEST(a_name_that_would_switch_the_check_off_is_refused, 1)

WF_TASK(only_the_unsafe_option_accepts_a_stranger, {
    tls_ends ends;
    wf_tls_certificate stranger;
}) {
    WF_TRY(wf_tls_self_signed(NULL, &self->stranger));
    self->ends.client_options.roots = self->stranger.chain;
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));
    EXPECT_EQUAL(self->ends.client_status, WF_UNTRUSTED);
    EXPECT_CONTAINS(self->ends.client_message,
                    "with localhost: the peer's certificate is self-signed");

    self->ends.client_options.unsafe_skip_verification = true;
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));
    WF_TRY(close_tls_ends(&self->ends));
}
WF_END;
TASK_TEST(only_the_unsafe_option_accepts_a_stranger, 0)

static const char *const choices[][2] = {
    {"exact.b.test", "exact.b.test"}, {"other.b.test", "*.b.test"}, {"b.test", "a.test"},
    {"x.y.b.test", "a.test"},         {"a.test", "a.test"},         {"127.0.0.1", "a.test"},
};

WF_TASK(the_name_picks_the_certificate_and_keeps_alpn, {
    tls_ends ends;
    wf_tls_certificate others[2];
    size_t i;
}) {
    WF_TRY(wf_tls_self_signed("a.test", &self->ends.server_options.certificate));
    WF_TRY(wf_tls_self_signed("*.b.test", &self->others[0]));
    WF_TRY(wf_tls_self_signed("exact.b.test", &self->others[1]));
    self->ends.server_options.others = self->others;
    self->ends.server_options.other_count = 2;
    self->ends.client_options.unsafe_skip_verification = true;
    self->ends.accept_options.alpn = self->ends.connect_options.alpn = "h2";
    WF_TRY(open_tls_ends(&self->ends));

    for (; self->i < WF_COUNT_OF(choices); self->i++) {
        self->ends.host = choices[self->i][0];
        WF_TRY(connect_tls_ends(&self->ends));
        EXPECT_BYTES(wf_string(first_name_of_peer(self->ends.at_client)), choices[self->i][1]);
        EXPECT_BYTES(describe(self->ends.at_client).alpn, "h2");
        WF_TRY(close_tls_ends(&self->ends));
    }
}
WF_END;
TASK_TEST(the_name_picks_the_certificate_and_keeps_alpn, 0)

WF_TASK(an_optional_client_certificate_may_be_missing_but_not_bad, {
    tls_ends ends;
    wf_tls_certificate alice;
}) {
    WF_TRY(wf_tls_self_signed("alice", &self->alice));
    self->ends.server_options.client_roots = self->alice.chain;
    self->ends.server_options.client_certificate_optional = true;
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));
    EXPECT_CONTAINS(first_name_of_peer(self->ends.at_server), "none");
    WF_TRY(close_tls_ends(&self->ends));

    WF_TRY(wf_tls_self_signed("mallory", &self->ends.client_options.certificate));
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(connect_tls_ends(&self->ends));
    EXPECT_EQUAL(self->ends.server_status, WF_UNTRUSTED);
    wf_abort(self->ends.at_client);
}
WF_END;
SIMULATED_TEST(an_optional_client_certificate_may_be_missing_but_not_bad)

/* ---- Sessions ---- */

/* Over a pair, since a client keeps its sessions by port. */
WF_TASK(visit, {
    tls_ends *ends;
    bool resumes;
    const char *client_name;
    int line;
}) {
    WF_TRY(wf_stream_pair(&self->ends->at_client, &self->ends->at_server));
    WF_TRY(secure_tls_ends(self->ends));
    expect_equal(describe(self->ends->at_server).resumed, self->resumes, "resumed", __FILE__,
                 self->line);
    if (self->client_name) {
        EXPECT_CONTAINS(first_name_of_peer(self->ends->at_server), self->client_name);
    }
    WF_TRY(close_tls_ends(self->ends));
}
WF_END;

#define VISIT(...) WF_TRY(wf_call(visit, .ends = &self->ends, .line = __LINE__, __VA_ARGS__))

WF_TASK(sessions_resume_on_every_worker_and_after_a_reload, {
    tls_ends ends;
    int worker;
}) {
    WF_TRY(open_tls_ends(&self->ends));
    VISIT(.resumes = false);

    for (; self->worker < wf_worker_count(); self->worker++) {
        WF_TRY(wf_on_worker(self->worker, wf_call(visit, .ends = &self->ends, .resumes = true)));
        WF_TRY(wf_tls_server_reload(self->ends.server, NULL));
    }
}
WF_END;
TASK_TEST(sessions_resume_on_every_worker_and_after_a_reload, 3)

WF_TASK(a_session_keeps_its_client_certificate_until_the_roots_change, {
    tls_ends ends;
    char roots[4096];
}) {
    WF_TRY(wf_tls_self_signed("alice", &self->ends.client_options.certificate));
    self->ends.server_options.client_roots = self->ends.client_options.certificate.chain;
    WF_TRY(open_tls_ends(&self->ends));
    VISIT(.resumes = false, .client_name = "alice");
    VISIT(.resumes = true, .client_name = "alice");

    {
        wf_bytes *roots = &self->ends.server_options.client_roots.text;
        wf_bytes more = self->ends.server_options.certificate.chain.text;
        snprintf(self->roots, sizeof self->roots, "%.*s%.*s", (int)roots->size, roots->data,
                 (int)more.size, more.data);
        *roots = wf_string(self->roots);
    }
    WF_TRY(wf_tls_server_reload(self->ends.server, &self->ends.server_options));
    VISIT(.resumes = false, .client_name = "alice");
}
WF_END;
TASK_TEST(a_session_keeps_its_client_certificate_until_the_roots_change, 0)

WF_TASK(a_ticket_outlasts_one_change_of_keys_but_not_two, { tls_ends ends; }) {
    self->ends.server_options.session_lifetime = WF_SECONDS(3600);
    WF_TRY(open_tls_ends(&self->ends));
    VISIT(.resumes = false);

    WF_TRY(wf_sleep(WF_SECONDS(3601)));
    VISIT(.resumes = true);
    WF_TRY(wf_sleep(WF_SECONDS(7201)));
    VISIT(.resumes = false);
}
WF_END;
SIMULATED_TEST(a_ticket_outlasts_one_change_of_keys_but_not_two)

WF_TASK(a_failed_reload_changes_nothing, {
    tls_ends ends;
    wf_tls_server_options bad;
}) {
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(wf_tls_self_signed(NULL, &self->bad.certificate));
    self->bad.certificate.key = self->ends.server_options.certificate.key;

    EXPECT_RESULT(WF_INVALID, wf_tls_server_reload(self->ends.server, &self->bad));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "load key from memory: it does not match");
    VISIT(.resumes = false);
}
WF_END;
TASK_TEST(a_failed_reload_changes_nothing, 0)

WF_TASK(bad_options_are_named, {
    wf_tls_server server;
    wf_tls_server_options options;
}) {
    EXPECT_RESULT(WF_INVALID, wf_tls_server_open(NULL, &self->server));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "no chain is given");

    self->options.client_certificate_optional = true;
    EXPECT_RESULT(WF_BAD_SETTING, wf_tls_server_open(&self->options, &self->server));
    EXPECT_CONTAINS(wf_message(WF_BAD_SETTING), "needs client_roots");

    EXPECT_EQUAL(wf_tls_self_signed(" , ", &self->options.certificate), WF_INVALID);
    wf_discard(wf_tls_server_open(&self->options, &self->server));
}
WF_END;
TASK_TEST(bad_options_are_named, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_both_ends_describe_what_was_agreed),
        cmocka_unit_test(test_ends_without_a_common_protocol_both_say_so),
        cmocka_unit_test(test_tls_starts_in_the_middle_of_a_conversation),
        cmocka_unit_test(test_plain_text_before_a_handshake_is_never_taken_as_secure),
        cmocka_unit_test(test_a_silent_peer_times_out),
        cmocka_unit_test(test_a_client_checks_the_name_or_the_address),
        cmocka_unit_test(test_a_name_that_would_switch_the_check_off_is_refused),
        cmocka_unit_test(test_only_the_unsafe_option_accepts_a_stranger),
        cmocka_unit_test(test_the_name_picks_the_certificate_and_keeps_alpn),
        cmocka_unit_test(test_an_optional_client_certificate_may_be_missing_but_not_bad),
        cmocka_unit_test(test_sessions_resume_on_every_worker_and_after_a_reload),
        cmocka_unit_test(test_a_session_keeps_its_client_certificate_until_the_roots_change),
        cmocka_unit_test(test_a_ticket_outlasts_one_change_of_keys_but_not_two),
        cmocka_unit_test(test_a_failed_reload_changes_nothing),
        cmocka_unit_test(test_bad_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
