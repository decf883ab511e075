#include "cli/watch_follow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

bool follower_observe(struct follower *follower, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!follower->measured)
        follower->first_size = status.st_size;
    follower->measured = true;
    follower->grew |= status.st_size > follower->first_size;
    follower->truncated = status.st_size < lseek(fd, 0, SEEK_CUR);
    return true;
}

/* The kernel refuses a read lease on a file that is open for writing. It tells only the file's
 * owner, and on NFS it refuses nearly always, so there the file is followed. */
static bool has_writer(int fd)
{
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

static bool changed_lately(int fd, int64_t patience)
{
    struct stat status;
    struct timespec now;
    if (fstat(fd, &status) != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0)
        return false;
    double age = difftime(now.tv_sec, status.st_mtim.tv_sec) * (double)NS_PER_S +
                 (double)(now.tv_nsec - status.st_mtim.tv_nsec);
    return age < (double)patience && age > -(double)patience;
}

bool follower_expects_more(struct follower *follower, int fd)
{
    if (follower->truncated || follower->choice == FOLLOW_NEVER)
        return false;
    return follower->choice == FOLLOW_ALWAYS || follower->grew || has_writer(fd) ||
           changed_lately(fd, follower->patience);
}
