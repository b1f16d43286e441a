/* The floor for UDP: one blocking call takes whatever has arrived, and one more sends it back. It
 * has no event loop, and takes only small datagrams.
 *
 *     udp-floor PORT */
#include <err.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 64,
    BUFFER_SIZE = 2048
};

static char buffers[BATCH][BUFFER_SIZE];
static struct sockaddr_in peers[BATCH];
static struct iovec parts[BATCH];
static struct mmsghdr messages[BATCH];

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "usage: udp-floor PORT");

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(server, (struct sockaddr *)&address, sizeof address) != 0) err(1, "bind");
    puts("ready");
    fflush(stdout);

    for (int count = BATCH;;) {
        for (int index = 0; index < count; index++) {
            parts[index] = (struct iovec){buffers[index], BUFFER_SIZE};
            messages[index].msg_hdr = (struct msghdr){.msg_name = &peers[index],
                                                      .msg_namelen = sizeof peers[index],
                                                      .msg_iov = &parts[index],
                                                      .msg_iovlen = 1};
        }

        count = recvmmsg(server, messages, BATCH, MSG_WAITFORONE, NULL);
        if (count < 0) err(1, "recvmmsg");

        for (int index = 0; index < count; index++)
            parts[index].iov_len = messages[index].msg_len;
        if (sendmmsg(server, messages, (unsigned)count, 0) < 0) err(1, "sendmmsg");
    }
}
