/* Reads the header of the PROXY protocol, in its text and its binary form. */
#include <weft/proxy_protocol.h>

#include <stdlib.h>

#include <weft/endpoint.h>
#include <weft/socket.h>

static const wf_bytes text_signature = {"PROXY ", 6};
static const wf_bytes binary_signature = {"\r\n\r\n\0\r\nQUIT\n", 12};

/* Version 2: the signature, a byte each for the command and the transport, and a length. */
enum {
    BINARY_HEAD_BYTES = 16,
    COMMAND_LOCAL = 0x20,
    COMMAND_PROXY = 0x21,
    TCP_OVER_IPV4 = 0x11,
    TCP_OVER_IPV6 = 0x21
};

static wf_status malformed(const char *problem) {
    return wf_fail(WF_PROTOCOL, "read a PROXY header: %s", problem);
}

/* ---- Version 1: "PROXY TCP4 source destination source-port destination-port\r\n" ---- */

static wf_bytes next_word(const char **line) {
    wf_bytes word = {*line, strcspn(*line, " ")};
    *line += word.size + (word.data[word.size] == ' ');
    return word;
}

static bool take_ip(const char **line, wf_family family, wf_address *address) {
    return wf_ip_parse(next_word(line), address) && address->family == family;
}

static bool take_port(const char **line, uint16_t *port) {
    wf_bytes word = next_word(line);
    if (word.size == 0 || word.size > 5 || strspn(word.data, "0123456789") != word.size) {
        return false;
    }

    long number = strtol(word.data, NULL, 10);
    *port = (uint16_t)number;
    return number <= UINT16_MAX;
}

static bool parse_line(const char *line, wf_address *client) {
    if (strncmp(line, "UNKNOWN", strlen("UNKNOWN")) == 0) return true;
    if (strncmp(line, "TCP4 ", 5) != 0 && strncmp(line, "TCP6 ", 5) != 0) return false;

    wf_family family = next_word(&line).data[3] == '4' ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6;
    wf_address server;
    return take_ip(&line, family, client) && take_ip(&line, family, &server) &&
           take_port(&line, &client->port) && take_port(&line, &server.port) && *line == '\0';
}

static wf_status parse_text(wf_bytes start, size_t *size, wf_address *client) {
    bool is_full = start.size >= WF_PROXY_HEADER_PREFIX;
    const char *end = memchr(start.data, '\n', is_full ? WF_PROXY_HEADER_PREFIX : start.size);
    if (!end) return is_full ? malformed("its line is too long") : WF_WOULD_BLOCK;
    if (end[-1] != '\r') return malformed("its line does not end in CRLF");

    *size = (size_t)(end + 1 - start.data);
    char line[WF_PROXY_HEADER_PREFIX] = "";
    memcpy(line, start.data, *size - 2);

    bool is_good = strlen(line) == *size - 2 && parse_line(line + text_signature.size, client);
    return is_good ? WF_OK : malformed("its addresses are malformed");
}

/* ---- Version 2 ---- */

static uint16_t two_bytes(const uint8_t *at) {
    return (uint16_t)(at[0] << 8 | at[1]);
}

static wf_status parse_binary(wf_bytes start, size_t *size, wf_address *client) {
    if (start.size < BINARY_HEAD_BYTES) return WF_WOULD_BLOCK;

    const uint8_t *bytes = (const uint8_t *)start.data;
    uint8_t command = bytes[12], transport = bytes[13];
    *size = (size_t)BINARY_HEAD_BYTES + two_bytes(bytes + 14);

    if (command == COMMAND_LOCAL) return WF_OK;
    if (command != COMMAND_PROXY) return malformed("its version or command is unknown");
    if (transport != TCP_OVER_IPV4 && transport != TCP_OVER_IPV6) return WF_OK;

    /* Both addresses, and then both ports. */
    size_t ip_size = transport == TCP_OVER_IPV4 ? 4 : 16;
    size_t needed = BINARY_HEAD_BYTES + 2 * ip_size + 4;
    if (*size < needed) return malformed("it is too short for its addresses");
    if (start.size < needed) return WF_WOULD_BLOCK;

    client->family = transport == TCP_OVER_IPV4 ? WF_FAMILY_IPV4 : WF_FAMILY_IPV6;
    client->port = two_bytes(bytes + BINARY_HEAD_BYTES + 2 * ip_size);
    memcpy(client->ip, bytes + BINARY_HEAD_BYTES, ip_size);
    return WF_OK;
}

/* ---- Either ---- */

static bool agrees_with(wf_bytes start, wf_bytes signature) {
    size_t size = start.size < signature.size ? start.size : signature.size;
    return size == 0 || memcmp(start.data, signature.data, size) == 0;
}

wf_status wf_proxy_header_parse(wf_bytes start, size_t *size, wf_address *client) {
    *client = (wf_address){0};

    bool is_binary = agrees_with(start, binary_signature);
    if (!is_binary && !agrees_with(start, text_signature)) return malformed("there is none");

    wf_status status = (is_binary ? parse_binary : parse_text)(start, size, client);
    wf_address_unmap(client);
    return status;
}

typedef struct header_reader {
    char start[WF_PROXY_HEADER_PREFIX];
    size_t taken; /* from the stream */
    size_t size;  /* 0 until it is known */
    wf_address client;
} header_reader;

/* Consumes what has arrived of the header, and nothing after it. */
static wf_status take_piece(header_reader *reader, wf_stream stream) {
    wf_bytes piece;
    wf_status status = wf_stream_peek(stream, &piece);
    if (status != WF_OK) return status;
    if (piece.size == 0) return wf_fail(WF_TRUNCATED, "read a PROXY header: the peer has closed");

    if (reader->size == 0) {
        size_t room = sizeof reader->start - reader->taken, size = 0;
        if (piece.size > room) piece.size = room;
        memcpy(reader->start + reader->taken, piece.data, piece.size);

        wf_bytes start = {reader->start, reader->taken + piece.size};
        status = wf_proxy_header_parse(start, &size, &reader->client);
        if (status != WF_OK && status != WF_WOULD_BLOCK) return status;
        if (status == WF_OK) reader->size = size;
    }

    if (reader->size > 0 && piece.size > reader->size - reader->taken) {
        piece.size = reader->size - reader->taken;
    }
    wf_stream_consume(stream, piece.size);
    reader->taken += piece.size;
    return WF_OK;
}

WF_TASK(read_proxy_header, {
    wf_stream stream;
    header_reader reader;
}) {
    while (self->reader.size == 0 || self->reader.taken < self->reader.size) {
        WF_TRY(wf_readable(self->stream));
        WF_TRY(take_piece(&self->reader, self->stream));
    }

    if (self->reader.client.family == WF_FAMILY_NONE) WF_RETURN(WF_OK);
    WF_RETURN(wf_stream_set_peer(self->stream, &self->reader.client));
}
WF_END;

wf_op wf_read_proxy_header(wf_stream stream) {
    return wf_call(read_proxy_header, .stream = stream);
}
