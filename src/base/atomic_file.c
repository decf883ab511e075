#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/span.h"

static bool cannot_write(const char *path, int error, struct problem *problem)
{
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return problem_set(problem, "%s: cannot write: %s; %s", path, strerror(error),
                       full ? "free some space or choose another place"
                            : "choose a place that you may write to");
}

/* While a temporary name exists, an interruption waits until it has gone again. */
static void hold_signals(sigset_t *saved)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGQUIT);
    pthread_sigmask(SIG_BLOCK, &held, saved);
}

static char *temporary_name(const char *path)
{
    const char *base = path_base(path);
    return xasprintf("%.*s.%.100s.%ld.tmp", (int)(base - path), path, base, (long)getpid());
}

static int open_nameless(const char *path)
{
    if (access("/proc/self/fd", X_OK) != 0)
        return -1;
    char *folder = xasprintf("%.*s.", (int)(path_base(path) - path), path);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    return fd;
}

static int open_descriptor(struct atomic_file *file)
{
    struct stat status;
    file->direct = stat(file->path, &status) == 0 && !S_ISREG(status.st_mode);
    if (file->direct)
        return open(file->path, O_WRONLY | O_CLOEXEC);
    int fd = open_nameless(file->path);
    if (fd >= 0)
        return fd;
    hold_signals(&file->saved_signals);
    file->temporary = temporary_name(file->path);
    return open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static void release(struct atomic_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        pthread_sigmask(SIG_SETMASK, &file->saved_signals, NULL);
    free(file->temporary);
    free(file->path);
    *file = (struct atomic_file){0};
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct problem *problem)
{
    *file = (struct atomic_file){.path = xstrdup(path)};
    int fd = open_descriptor(file);
    if (fd < 0) {
        cannot_write(path, errno, problem);
        release(file);
        return false;
    }
    file->stream = fdopen(fd, "wb");
    if (!file->stream)
        die_out_of_memory();
    return true;
}

bool atomic_file_flush(struct atomic_file *file, struct problem *problem)
{
    if (fflush(file->stream) == 0 && !ferror(file->stream))
        return true;
    return cannot_write(file->path, errno ? errno : EIO, problem);
}

static bool give_name(struct atomic_file *file)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(file->stream));
    hold_signals(&file->saved_signals);
    file->temporary = temporary_name(file->path);
    return linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static bool move_into_place(struct atomic_file *file)
{
    if (!file->direct && !file->temporary && !give_name(file))
        return false;
    /* A network file system may report a full disk only now. */
    bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    return closed && (file->direct || rename(file->temporary, file->path) == 0);
}

bool atomic_file_commit(struct atomic_file *file, struct problem *problem)
{
    if (atomic_file_flush(file, problem) &&
        (move_into_place(file) || cannot_write(file->path, errno, problem))) {
        release(file);
        return true;
    }
    atomic_file_discard(file);
    return false;
}

void atomic_file_discard(struct atomic_file *file)
{
    if (file->temporary)
        unlink(file->temporary);
    release(file);
}
