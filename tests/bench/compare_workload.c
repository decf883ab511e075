/* A small job for strace to record, unchanged or with one planted regression:
 *
 *     compare_workload DIRECTORY VARIANT
 *
 * It reads records, appends to a journal, syncs now and then, waits on a timer, and trades bytes
 * with a child process. The variants that strace injects (tailread, tailfsync, stallfsync) are the
 * unchanged job here. */
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 600
#define RECORD_BYTES 4096
#define BLOCK_BYTES ((size_t)64 << 10)
#define BLOCKS 16

static void check(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(2);
    }
}

static int open_file(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    check(fd >= 0, name);
    return fd;
}

/* Returns the descriptor to write to; *answers is the one to read from. */
static int start_echo(int *answers)
{
    int to[2], from[2];
    check(pipe(to) == 0 && pipe(from) == 0, "pipe");
    pid_t child = fork();
    check(child >= 0, "fork");
    if (child == 0) {
        close(to[1]);
        for (char byte; read(to[0], &byte, 1) == 1;)
            check(write(from[1], &byte, 1) == 1, "echo");
        _exit(0);
    }
    *answers = from[0];
    return to[1];
}

int main(int argc, char **argv)
{
    check(argc == 3 && chdir(argv[1]) == 0, "usage: compare_workload DIRECTORY VARIANT");
    const char *variant = argv[2];
    size_t block = BLOCK_BYTES * (strcmp(variant, "write3x") == 0 ? 8 : 1);
    int stats = strcmp(variant, "morestat") == 0 ? 3 : 1;
    char *bytes = malloc(block), byte = 'x';
    check(bytes != NULL, "malloc");
    memset(bytes, 'a', block);
    int answers, questions = start_echo(&answers);
    int data = open_file("data"), journal = open_file("journal");

    for (int round = 0; round < ROUNDS; round++) {
        struct stat status;
        check(pwrite(data, bytes, block, (off_t)(block * (round % BLOCKS))) > 0, "pwrite");
        check(pread(data, bytes, RECORD_BYTES, (off_t)RECORD_BYTES * (round * 7 % 16)) > 0,
              "pread");
        for (int i = 0; i < stats; i++)
            check(stat("data", &status) == 0, "stat");
        if (round % 3 == 0) {
            check(write(questions, &byte, 1) == 1 && read(answers, &byte, 1) == 1, "ask");
            check(pwrite(journal, bytes, RECORD_BYTES, 0) > 0 && fsync(journal) == 0, "journal");
        }
        if (round % 10 == 0)
            poll(NULL, 0, strcmp(variant, "poll3x") == 0 ? 3 : 1);
        if (round % 15 == 0 && strcmp(variant, "newcall") == 0)
            check(fdatasync(journal) == 0, "fdatasync");
    }
    close(questions);
    free(bytes);
    return wait(NULL) < 0;
}
