/* Frames decode to the same, within the size limit, however they are cut; and any text can be read
 * as a handshake's header. The first byte chooses the side and the size of the pieces. */
#include "fuzz.h"
#include "websocket/decoder.h"
#include "websocket/handshake.h"

enum {
    MAX_MESSAGE_BYTES = 20000
};

static void check_and_add(uint64_t *digest, wf_decoded decoded) {
    wf_bytes payload = {decoded.payload->data, decoded.payload->size};
    bool is_control = decoded.opcode >= WF_OPCODE_CLOSE;
    REQUIRE(payload.size <= (is_control ? WF_FRAME_MAX_CONTROL_BYTES : MAX_MESSAGE_BYTES));
    REQUIRE(payload.data[payload.size] == '\0');
    if (decoded.opcode == WF_OPCODE_TEXT || decoded.opcode == WF_OPCODE_CLOSE)
        REQUIRE(wf_utf8_is_valid(payload));

    const char summary[] = {(char)decoded.opcode, (char)decoded.close_code};
    digest_add(digest, (wf_bytes){summary, sizeof summary});
    digest_add(digest, payload);
    wf_buffer_free(decoded.payload);
}

/* Which of two faults in one message is seen first may depend on the cuts, so it is left out. */
static uint64_t decode(wf_bytes input, uint8_t choices, size_t piece_size) {
    wf_frame_decoder decoder = {.max_message_size = MAX_MESSAGE_BYTES,
                                .expects_masks = choices & 1,
                                .allows_compression = choices & 2};
    uint64_t digest = 1;

    while (input.size > 0 && !decoder.cause) {
        wf_bytes piece = take_piece(&input, piece_size);
        wf_decoded decoded;
        while (wf_frame_decode(&decoder, &piece, &decoded) == WF_OK)
            check_and_add(&digest, decoded);
        REQUIRE(decoder.cause ? wf_frame_is_close_code(decoder.close_code) : piece.size == 0);
    }

    wf_frame_decoder_release(&decoder);
    return digest + (decoder.cause != NULL);
}

static void read_as_headers(wf_bytes text) {
    int server_bits, client_bits;
    if (wf_handshake_read_deflate(text, &server_bits, &client_bits)) {
        REQUIRE(server_bits == 0 || (server_bits >= 8 && server_bits <= 15));
        REQUIRE(client_bits == 0 || (client_bits >= 8 && client_bits <= 15));
    }

    if (wf_handshake_allows_origin(text, wf_string("h"), true, NULL))
        REQUIRE(wf_http_same_word(text, wf_string("https://h")) ||
                wf_http_same_word(text, wf_string("https://h:443")));

    const wf_field field = {wf_string(WF_HANDSHAKE_PROTOCOL), text};
    REQUIRE(wf_handshake_choose_protocol("a, b", (wf_fields){&field, 1}).size <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;

    wf_bytes input = {(const char *)data + 1, size - 1};
    REQUIRE(decode(input, data[0], SIZE_MAX) == decode(input, data[0], 1 + data[0] / 4));
    read_as_headers(input);
    return 0;
}
