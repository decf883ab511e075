#include "symbols/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define READ_SIZE ((size_t)64 << 10)

int open_regular_file(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool read_regular_file(const char *path, size_t limit, struct buffer *text, struct stat *status)
{
    struct stat unused;
    int fd = open_regular_file(path, status ? status : &unused);
    if (fd < 0)
        return false;
    buffer_clear(text);
    ssize_t got;
    do { /* to its end, since files in /proc claim to be empty */
        got = read(fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
        text->length += (size_t)MAX(got, 0);
    } while ((got > 0 || (got < 0 && errno == EINTR)) && text->length <= limit);
    close(fd);
    text->data[text->length] = '\0';
    return got == 0;
}

char *normalise_path(const char *path)
{
    struct buffer out = {0};
    buffer_puts(&out, path[0] == '/' ? "/" : "");
    size_t root = out.length, removable = 0;
    struct span rest = span_of(path), part;
    while (span_field(&rest, '/', &part)) {
        bool up = span_is(part, "..");
        if (up && removable) {
            const char *slash = span_find_last(buffer_span(&out), "/");
            out.length = slash ? MAX((size_t)(slash - out.data), root) : 0;
            out.data[out.length] = '\0';
            removable--;
        } else if (part.length && !span_is(part, ".") && !(up && root)) {
            buffer_puts(&out, out.length > root ? "/" : "");
            buffer_append(&out, part.data, part.length);
            removable += !up;
        }
    }
    return buffer_take(&out);
}
