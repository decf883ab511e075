#include "base/pages.h"

#include <stdint.h>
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
    size = mapped_size(size);
    /* Older kernels do not align a mapping, and a huge page must be aligned. */
    size_t spare = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    char *mapped =
        mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        die_out_of_memory();
    if (spare == 0)
        return mapped;
    size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    if (before > 0)
        munmap(mapped, before);
    munmap(mapped + before + size, spare - before);
    madvise(mapped + before, size, MADV_HUGEPAGE);
    return mapped + before;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, mapped_size(size));
}
