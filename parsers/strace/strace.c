/* Not built yet. */
#include "parsers/format.h"
static int probe(const struct sample *sample)
{
    (void)sample;
    return SCORE_NO;
}
const struct format strace_format = {.name = "strace", .description = "", .probe = probe};
