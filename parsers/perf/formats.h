/* The registry rows of this folder. */
#pragma once

#include "parsers/format.h"

extern const struct format perf_format;
