/* Checks domain names, and brings them into one form. */
#include "dns/name.h"

enum {
    LONGEST_LABEL = 63,
    LONGEST_NAME = WF_NAME_SIZE - 2
};

static size_t size_without_dot(wf_bytes text) {
    return text.size > 0 && text.data[text.size - 1] == '.' ? text.size - 1 : text.size;
}

const char *wf_name_normalize(wf_bytes text, char name[WF_NAME_SIZE]) {
    if (text.size == 0) return "the name is empty";
    if (size_without_dot(text) > LONGEST_NAME) return "the name is longer than 253 bytes";

    size_t label_size = 0;
    for (size_t index = 0; index < text.size; index++) {
        unsigned char byte = (unsigned char)text.data[index];
        if (byte > 0x7f) return "the name is not ASCII: give its xn-- form";
        if (byte <= ' ' || byte == 0x7f) return "the name has a space or a control character";
        if (byte == ':' || byte == '\\') return "the name has a colon or a backslash";
        if (byte == '.' && label_size == 0) return "the name has an empty label";

        label_size = byte == '.' ? 0 : label_size + 1;
        if (label_size > LONGEST_LABEL) return "the name has a label longer than 63 bytes";
        name[index] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }

    name[text.size] = '\0';
    return NULL;
}

void wf_name_drop_dot(char *name) {
    name[size_without_dot(wf_string(name))] = '\0';
}

bool wf_name_is_localhost(const char *name) {
    const wf_bytes last_label = wf_string("localhost");
    size_t size = size_without_dot(wf_string(name));
    if (size < last_label.size) return false;

    const char *tail = name + size - last_label.size;
    return memcmp(tail, last_label.data, last_label.size) == 0 && (tail == name || tail[-1] == '.');
}
