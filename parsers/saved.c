/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "parsers/format.h"
static int probe(const struct sample *sample) { return SCORE_NO; }
const struct format saved_format = {.name = "latr", .description = "", .probe = probe};
