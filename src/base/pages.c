#include "base/pages.h"

#include <sys/mman.h>

#include "base/alloc.h"

#define HUGE_PAGE ((size_t)2 << 20)

/* Whole huge pages, unless the request is too small to be worth one. */
static size_t mapped_size(size_t size)
{
    return size < HUGE_PAGE / 4 ? MAX(size, 1) : (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

void *pages_alloc(size_t size)
{
    void *pages =
        mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        die_out_of_memory();
    madvise(pages, mapped_size(size), MADV_HUGEPAGE);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, mapped_size(size));
}
