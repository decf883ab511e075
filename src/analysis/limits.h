/* Budgets such as "fsync:p99<=10ms", checked against a view. */
#pragma once

#include "analysis/view.h"

struct limit {
    char *text;      /* as the user wrote it */
    char *op;        /* a glob; "*" is all work */
    char *figure;    /* "p99", "max", "errors"... */
    bool is_latency; /* the bound is the latency of one operation, so figures can draw it */
    int64_t bound, actual;
    bool broken;
    char *verdict; /* one plain sentence with the numbers */
};

/* Zero-initialise. */
struct limits {
    struct limit *items;
    size_t count, capacity;
};

/* Parses and checks each of `texts`, appending to *limits. Fails on bad syntax, and on a limit
 * whose operation does not occur. */
bool limits_check(struct limits *limits, const struct view *view, const struct strings *texts,
                  struct problem *problem) MUST_CHECK;
bool limits_any_broken(const struct limits *limits);
void limits_free(struct limits *limits);
