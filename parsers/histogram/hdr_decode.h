/* HdrHistogram's compressed encoding, versions 0 to 2, of integer or floating-point values. */
#pragma once

#include "parsers/histogram/bins.h"

/* Zero-initialise; reused from one histogram to the next. */
struct hdr_decoder {
    struct buffer packed, plain;
    struct bins bins; /* the non-empty ones, in the histogram's integer values */
    double ratio;     /* what one of those is worth: 1 but for floating-point histograms */
};

/* Whether `base64` starts as an encoded histogram does. */
bool hdr_has_cookie(struct span base64);

/* Fills `bins` and `ratio`. Returns what is wrong, or NULL. */
const char *hdr_decode(struct hdr_decoder *decoder, struct span base64);
void hdr_decoder_free(struct hdr_decoder *decoder);
