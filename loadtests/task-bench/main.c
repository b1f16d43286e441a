/* task-bench NAME [tenfold]: measures one cost of the task runtime through its public API, and
 * prints one number. The programs in peers/tokio and peers/go do the same work, in the same
 * amounts. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmark.h"

int crowd_size;
double figure;

static const benchmark *const lists[] = {task_benchmarks, message_benchmarks, sharing_benchmarks,
                                         computing_benchmarks};

static const benchmark *find(const char *name) {
    for (size_t i = 0; i < WF_COUNT_OF(lists); i++) {
        for (const benchmark *each = lists[i]; each->name; each++)
            if (strcmp(each->name, name) == 0) return each;
    }
    return NULL;
}

static void print_usage(FILE *out) {
    fputs("usage: task-bench NAME [tenfold]\n", out);
    for (size_t i = 0; i < WF_COUNT_OF(lists); i++) {
        for (const benchmark *each = lists[i]; each->name; each++)
            fprintf(out, "%c %-13s %s\n", each->usual_size ? '*' : ' ', each->name, each->unit);
    }
    fputs("* can run with ten times as many tasks\n", out);
}

static int run(const benchmark *chosen) {
    void *frame = calloc(1, chosen->task->frame_size);
    if (!frame) return EXIT_FAILURE;

    int code = wf_main_type(&(wf_config){.workers = chosen->workers}, chosen->task, frame);
    if (code == 0) printf("%.3f\n", figure);
    free(frame);
    return code;
}

int main(int argc, char **argv) {
    const benchmark *chosen = argc > 1 ? find(argv[1]) : NULL;
    bool is_tenfold = chosen && chosen->usual_size && argc == 3 && strcmp(argv[2], "tenfold") == 0;
    if (chosen && (argc == 2 || is_tenfold)) {
        crowd_size = chosen->usual_size * (is_tenfold ? 10 : 1);
        return run(chosen);
    }

    bool was_asked = argc == 2 && strcmp(argv[1], "--help") == 0;
    print_usage(was_asked ? stdout : stderr);
    return was_asked ? 0 : 2;
}
