/* The registry rows of this folder. */
#pragma once

#include "parsers/format.h"

#define ORACLE_FORMATS
