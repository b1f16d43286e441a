/* The receiving half of the frame engine. A violation is refused at the byte that shows it. */
#include "websocket/decoder.h"

#include <weft/websocket.h>

#include "message/syntax.h"

enum {
    INFLATE_STEP_BYTES = 4096,
    GROWTH_FACTOR = 4
};

static size_t smaller(uint64_t left, size_t right) {
    return left < right ? (size_t)left : right;
}

static wf_status refuse(wf_frame_decoder *decoder, int close_code, const char *cause) {
    decoder->close_code = close_code;
    decoder->cause = cause;

    if (close_code == WF_WEBSOCKET_INTERNAL_ERROR) return WF_NO_MEMORY;
    return close_code == WF_WEBSOCKET_TOO_LARGE ? WF_TOO_LARGE : WF_PROTOCOL;
}

static wf_status refuse_size(wf_frame_decoder *decoder) {
    return refuse(decoder, WF_WEBSOCKET_TOO_LARGE, "a message is over the size limit");
}

static wf_status refuse_text(wf_frame_decoder *decoder) {
    return refuse(decoder, WF_WEBSOCKET_INVALID_DATA, "text is not UTF-8");
}

static wf_status refuse_compressed(wf_frame_decoder *decoder) {
    return refuse(decoder, WF_WEBSOCKET_INVALID_DATA, "compressed data is corrupt");
}

static wf_status run_out_of_memory(wf_frame_decoder *decoder) {
    return refuse(decoder, WF_WEBSOCKET_INTERNAL_ERROR, "out of memory");
}

static int opcode_of(const wf_frame_decoder *decoder) {
    return decoder->header[0] & WF_FRAME_OPCODE;
}

/* ---- The message's buffer ---- */

/* One byte is kept back for the zero. */
static size_t room_in(const wf_buffer *buffer) {
    return (size_t)(buffer->end - buffer->data) - buffer->size - 1;
}

/* Memory follows what has arrived, not what a header claims. */
static wf_status make_room(wf_frame_decoder *decoder, size_t wanted) {
    wf_buffer *old = decoder->message;
    if (old && room_in(old) >= wanted) return WF_OK;

    size_t size = old ? old->size : 0;
    size_t grown = smaller((uint64_t)size * GROWTH_FACTOR, decoder->max_message_size);
    wf_buffer *larger = wf_buffer_make((grown > size + wanted ? grown : size + wanted) + 1);
    if (!larger) return run_out_of_memory(decoder);

    if (old) memcpy(larger->data, old->data, size);
    larger->size = size;
    wf_buffer_free(old);
    decoder->message = larger;
    return WF_OK;
}

/* Checks the bytes that the message has gained since it had `from`. */
static wf_status check_text(wf_frame_decoder *decoder, size_t from) {
    if ((decoder->message_type & WF_FRAME_OPCODE) != WF_OPCODE_TEXT) return WF_OK;

    wf_bytes gained = {decoder->message->data + from, decoder->message->size - from};
    return wf_utf8_continues(&decoder->utf8, gained) ? WF_OK : refuse_text(decoder);
}

/* Never makes more than one byte past the limit, whatever the input would expand to. */
static wf_status inflate_piece(wf_frame_decoder *decoder, wf_bytes piece) {
    for (bool is_full = true; is_full || piece.size > 0;) {
        wf_status status = make_room(decoder, 1);
        if (status != WF_OK) return status;

        wf_buffer *message = decoder->message;
        size_t before = message->size;
        size_t room = smaller(decoder->max_message_size - before + 1, room_in(message));
        status = wf_inflater_run(decoder->inflater, &piece, message, room);
        if (status == WF_NO_MEMORY) return run_out_of_memory(decoder);

        if (message->size > decoder->max_message_size) return refuse_size(decoder);
        if (status != WF_OK) return refuse_compressed(decoder);
        if (check_text(decoder, before) != WF_OK) return WF_PROTOCOL;
        is_full = message->size - before == room;
    }
    return WF_OK;
}

/* ---- Headers ---- */

/* What is wrong with a frame's first two bytes, or NULL. */
static const char *fault_in_start(const wf_frame_decoder *decoder) {
    uint8_t first = decoder->header[0], second = decoder->header[1];
    int opcode = opcode_of(decoder);
    bool begins_message = opcode == WF_OPCODE_TEXT || opcode == WF_OPCODE_BINARY;
    bool may_be_compressed = begins_message && decoder->allows_compression;

    if (first & (WF_FRAME_RESERVED | (may_be_compressed ? 0 : WF_FRAME_COMPRESSED)))
        return "a frame has a reserved bit set";
    if (((second & WF_FRAME_MASKED) != 0) != decoder->expects_masks)
        return decoder->expects_masks ? "a client's frame has no mask"
                                      : "a server's frame is masked";

    if (begins_message) return decoder->message_type ? "a message begins inside another" : NULL;
    if (opcode == WF_OPCODE_CONTINUATION)
        return decoder->message_type ? NULL : "a fragment continues no message";
    if (opcode < WF_OPCODE_CLOSE || opcode > WF_OPCODE_PONG) return "a frame has an unknown opcode";

    if (!(first & WF_FRAME_FINAL)) return "a control frame is fragmented";
    if ((second & ~WF_FRAME_MASKED) > WF_FRAME_MAX_CONTROL_BYTES)
        return "a control frame has more than 125 bytes";
    return NULL;
}

/* Whether the header now has `size` bytes. */
static bool gather_header(wf_frame_decoder *decoder, wf_bytes *input, size_t size) {
    size_t have = decoder->header_size;
    if (have >= size) return true;

    size_t count = smaller(size - have, input->size);
    memcpy(decoder->header + have, input->data, count);
    decoder->header_size = (uint8_t)(have + count);
    *input = wf_skip(*input, count);
    return have + count == size;
}

static wf_status begin_data_frame(wf_frame_decoder *decoder) {
    if (!decoder->message_type) decoder->message_type = decoder->header[0];

    if (decoder->message_type & WF_FRAME_COMPRESSED) {
        if (!decoder->inflater) decoder->inflater = wf_inflater_make();
        return decoder->inflater ? make_room(decoder, 0) : run_out_of_memory(decoder);
    }

    size_t size = decoder->message ? decoder->message->size : 0;
    if (decoder->payload_size > decoder->max_message_size - size) return refuse_size(decoder);
    return make_room(decoder, smaller(decoder->payload_size, WF_BUFFER_RECEIVE_CAPACITY));
}

static wf_status read_header(wf_frame_decoder *decoder, wf_bytes *input) {
    if (!gather_header(decoder, input, 2)) return WF_WOULD_BLOCK;

    const char *fault = fault_in_start(decoder);
    if (fault) return refuse(decoder, WF_WEBSOCKET_PROTOCOL_ERROR, fault);
    if (!gather_header(decoder, input, wf_frame_header_size(decoder->header)))
        return WF_WOULD_BLOCK;

    decoder->in_payload = true;
    decoder->payload_size = wf_frame_payload_size(decoder->header);
    decoder->payload_read = 0;
    if (decoder->payload_size > INT64_MAX)
        return refuse(decoder, WF_WEBSOCKET_PROTOCOL_ERROR, "a frame's length is negative");
    if (opcode_of(decoder) < WF_OPCODE_CLOSE) return begin_data_frame(decoder);

    decoder->control = wf_buffer_make(WF_FRAME_MAX_CONTROL_BYTES + 1);
    return decoder->control ? WF_OK : run_out_of_memory(decoder);
}

/* ---- Payloads ---- */

/* Moves `size` bytes of the payload from `input` to `out`, unmasked. */
static void take_payload(wf_frame_decoder *decoder, wf_bytes *input, size_t size, char *out) {
    const uint8_t *mask = decoder->expects_masks
                              ? decoder->header + decoder->header_size - WF_FRAME_MASK_BYTES
                              : NULL;

    wf_frame_copy_masked(out, (wf_bytes){input->data, size}, mask, (size_t)decoder->payload_read);
    decoder->payload_read += size;
    *input = wf_skip(*input, size);
}

static wf_status read_payload(wf_frame_decoder *decoder, wf_bytes *input) {
    size_t size = smaller(decoder->payload_size - decoder->payload_read, input->size);

    if (decoder->control) {
        take_payload(decoder, input, size, decoder->control->data + decoder->control->size);
        decoder->control->size += size;
        return WF_OK;
    }

    if (decoder->message_type & WF_FRAME_COMPRESSED) {
        char unmasked[INFLATE_STEP_BYTES];
        size = smaller(size, sizeof unmasked);
        take_payload(decoder, input, size, unmasked);
        return inflate_piece(decoder, (wf_bytes){unmasked, size});
    }

    wf_status status = make_room(decoder, size);
    if (status != WF_OK) return status;

    size_t before = decoder->message->size;
    take_payload(decoder, input, size, decoder->message->data + before);
    decoder->message->size += size;
    return check_text(decoder, before);
}

/* ---- Ends ---- */

static wf_status hand_over(wf_buffer **payload, int opcode, wf_decoded *decoded) {
    (*payload)->data[(*payload)->size] = '\0';
    decoded->opcode = opcode;
    decoded->payload = *payload;
    *payload = NULL;
    return WF_OK;
}

/* Takes the code off a close frame's payload. */
static wf_status read_close_code(wf_frame_decoder *decoder, int *code) {
    wf_buffer *payload = decoder->control;
    *code = WF_WEBSOCKET_NO_CODE;
    if (payload->size == 0) return WF_OK;

    if (payload->size > 1) *code = (uint8_t)payload->data[0] << 8 | (uint8_t)payload->data[1];
    if (!wf_frame_is_close_code(*code))
        return refuse(decoder, WF_WEBSOCKET_PROTOCOL_ERROR, "a close frame has an invalid code");

    payload->data += 2;
    payload->size -= 2;
    return wf_utf8_is_valid((wf_bytes){payload->data, payload->size}) ? WF_OK
                                                                      : refuse_text(decoder);
}

static wf_status end_control_frame(wf_frame_decoder *decoder, wf_decoded *decoded) {
    int opcode = opcode_of(decoder);
    wf_status status =
        opcode == WF_OPCODE_CLOSE ? read_close_code(decoder, &decoded->close_code) : WF_OK;
    return status == WF_OK ? hand_over(&decoder->control, opcode, decoded) : status;
}

static wf_status end_message(wf_frame_decoder *decoder, wf_decoded *decoded) {
    if (decoder->inflater && !wf_inflater_is_between_blocks(decoder->inflater)) {
        /* The sender has left off the length of its last, empty block. */
        wf_status status = inflate_piece(decoder, WF_LITERAL("\x00\x00\xff\xff"));
        if (status != WF_OK) return status;
        if (!wf_inflater_is_between_blocks(decoder->inflater)) return refuse_compressed(decoder);
    }
    if (!wf_utf8_is_between_characters(&decoder->utf8)) return refuse_text(decoder);

    int opcode = decoder->message_type & WF_FRAME_OPCODE;
    decoder->message_type = 0;
    return hand_over(&decoder->message, opcode, decoded);
}

wf_status wf_frame_decode(wf_frame_decoder *decoder, wf_bytes *input, wf_decoded *decoded) {
    *decoded = (wf_decoded){0};

    while (input->size > 0) {
        wf_status status = decoder->in_payload ? WF_OK : read_header(decoder, input);
        if (status == WF_OK && input->size > 0) status = read_payload(decoder, input);
        if (status != WF_OK) return status;
        if (decoder->payload_read < decoder->payload_size) continue;

        decoder->in_payload = false;
        decoder->header_size = 0;
        if (decoder->control) return end_control_frame(decoder, decoded);
        if (decoder->header[0] & WF_FRAME_FINAL) return end_message(decoder, decoded);
    }
    return WF_WOULD_BLOCK;
}

void wf_frame_decoder_release(wf_frame_decoder *decoder) {
    wf_buffer_free(decoder->control);
    wf_buffer_free(decoder->message);
    wf_inflater_free(decoder->inflater);
}
