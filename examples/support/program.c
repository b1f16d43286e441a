/* Reads an example's command line, and prints a server's ready line. */
#include "support/program.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_FLAGS = 32,
    HELP_COLUMN = 28,
    FIRST_LONG_CODE = 256, /* what getopt_long() gives for a flag without a letter, and up */
    EXIT_USAGE = 2
};

/* The flags of all tables, and the same as getopt_long() wants them. */
typedef struct flag_list {
    const example_flag *flags[MOST_FLAGS];
    struct option options[MOST_FLAGS + 1];
    char letters[2 * MOST_FLAGS + 2];
    int count;
} flag_list;

const char *example_text(const char *value, void *target) {
    *(const char **)target = value;
    return NULL;
}

const char *example_seconds(const char *value, void *target) {
    char *end;
    double seconds = strtod(value, &end);
    if (*end != '\0' || !(seconds >= 1e-9 && seconds < 1e9)) return "a number of seconds above 0";

    *(wf_duration *)target = WF_SECONDS(seconds);
    return NULL;
}

const char *example_switch(const char *value, void *target) {
    (void)value;
    *(bool *)target = true;
    return NULL;
}

static void add_table(flag_list *list, const example_flag *table) {
    for (const example_flag *flag = table; flag && (flag->name || flag->table); flag++) {
        if (flag->table) {
            add_table(list, flag->table);
            continue;
        }
        if (list->count == MOST_FLAGS) wf_panic("a program has at most %d flags", MOST_FLAGS);

        int code = flag->letter ? flag->letter : FIRST_LONG_CODE + list->count;
        int argument = flag->value ? required_argument : no_argument;
        list->options[list->count] = (struct option){flag->name, argument, NULL, code};
        list->flags[list->count++] = flag;

        char *end = list->letters + strlen(list->letters);
        if (flag->letter) *end++ = flag->letter;
        if (flag->letter && flag->value) *end = ':';
    }
}

static const example_flag *find_flag(const flag_list *list, int code) {
    for (int i = 0; i < list->count; i++) {
        if (list->options[i].val == code) return list->flags[i];
    }
    return NULL;
}

static void print_help(const example_program *program, const flag_list *list) {
    printf("usage: %s [OPTION]...", program->name);
    if (program->operand_name) printf(" %s", program->operand_name);
    printf("\n%s\n\n", program->summary);

    for (int i = 0; i < list->count; i++) {
        const example_flag *flag = list->flags[i];
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
        printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", flag->help);
    }
}

_Noreturn void example_refuse(const example_program *program, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program->name);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, " (see --help)\n");
    va_end(arguments);
    exit(EXIT_USAGE);
}

static void read_flags(const example_program *program, const flag_list *list, int argc,
                       char **argv) {
    for (int code; (code = getopt_long(argc, argv, list->letters, list->options, NULL)) != -1;) {
        if (code == ':') example_refuse(program, "%s needs a value", argv[optind - 1]);

        const example_flag *flag = find_flag(list, code);
        if (!flag && optopt > 0 && optopt < FIRST_LONG_CODE) {
            example_refuse(program, "bad option -%c", optopt);
        }
        if (!flag) example_refuse(program, "bad option %s", argv[optind - 1]);

        const char *expected = flag->set(optarg, flag->target);
        if (expected)
            example_refuse(program, "--%s takes %s, not \"%s\"", flag->name, expected, optarg);
    }
}

void example_parse(example_program *program, int argc, char **argv) {
    bool wants_help = false;
    char listen_help[WF_ADDRESS_TEXT_SIZE + 64];
    const example_flag server_flags[] = {
        {"listen", "HOST:PORT", listen_help, example_text, .target = &program->listen},
        {0},
    };
    const example_flag help_flags[] = {
        {"help", NULL, "print this and exit", example_switch, &wants_help, .letter = 'h'},
        {0},
    };

    flag_list list = {.letters = ":"};
    if (program->listen) {
        snprintf(listen_help, sizeof listen_help, "where to listen (%s); port 0 picks one",
                 program->listen);
        add_table(&list, server_flags);
    }
    add_table(&list, program->flags);
    add_table(&list, help_flags);

    read_flags(program, &list, argc, argv);
    if (wants_help) {
        print_help(program, &list);
        exit(EXIT_SUCCESS);
    }

    if (program->operand_name) {
        if (optind == argc) example_refuse(program, "%s is missing", program->operand_name);
        program->operand = argv[optind++];
    }
    if (optind < argc) example_refuse(program, "unexpected argument \"%s\"", argv[optind]);
}

void example_announce_address(const char *scheme, const wf_address *address) {
    char text[WF_ADDRESS_TEXT_SIZE];
    printf("listening on %s://%s\n", scheme, wf_address_format(address, text));
    fflush(stdout);
}

wf_status example_announce(const char *scheme, wf_listener listener) {
    wf_address address;
    wf_status status = wf_listener_address(listener, &address);
    if (status == WF_OK) example_announce_address(scheme, &address);
    return status;
}

wf_status example_announce_udp(wf_udp socket) {
    wf_address address;
    wf_status status = wf_udp_local_address(socket, &address);
    if (status == WF_OK) example_announce_address("udp", &address);
    return status;
}
