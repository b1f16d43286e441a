/* What the example programs share: their command line, and a server's ready line. */
#ifndef EXAMPLE_PROGRAM_H
#define EXAMPLE_PROGRAM_H

#include <weft/net.h>

/* Stores a flag's value in `target`. Returns NULL, or what was expected instead. */
typedef const char *example_setter(const char *value, void *target);

example_setter example_text;    /* into a const char * */
example_setter example_seconds; /* into a wf_duration; above zero, and may have a fraction */
example_setter example_switch;  /* into a bool, for a flag that takes no value */

/* One row of a table of flags, which ends with a zeroed row. */
typedef struct example_flag {
    const char *name;  /* without its dashes */
    const char *value; /* what --help calls the value; NULL if the flag takes none */
    const char *help;
    example_setter *set; /* runs each time that the flag is given */
    void *target;
    char letter; /* an optional short form */

    /* In place of all the above: a table that several programs share. */
    const struct example_flag *table;
} example_flag;

typedef struct example_program {
    const char *name;
    const char *summary;
    const example_flag *flags; /* may be NULL */

    /* A server sets its default address, which gives it --listen; it then finds the choice here. */
    const char *listen;

    /* A program that takes one operand names it, as in "DIR", and then finds it in `operand`. */
    const char *operand_name;
    const char *operand;
} example_program;

/* Reads the command line. After --help it exits with 0; after a mistake, with one line and 2. */
void example_parse(example_program *program, int argc, char **argv);

/* Exits as example_parse() does after a mistake, for one that only the program can see. */
_Noreturn void example_refuse(const example_program *program, const char *format, ...) WF_PRINTF(2);

/* Prints and flushes the ready line, "listening on SCHEME://HOST:PORT". */
void example_announce_address(const char *scheme, const wf_address *address);
wf_status example_announce(const char *scheme, wf_listener listener);
wf_status example_announce_udp(wf_udp socket);

#endif
