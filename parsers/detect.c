#include "parsers/detect.h"

#define FIRST_SAMPLE ((size_t)64 << 10)
#define LAST_SAMPLE ((size_t)4 << 20)
/* From a live source, a generic shape must hold for this many lines before it is believed. */
#define LIVE_LINES_FOR_GENERIC 4

const struct format *find_format(const char *name, struct problem *problem)
{
    for (const struct format *const *format = all_formats(); *format; format++)
        if (span_is_nocase(span_of(name), (*format)->name))
            return *format;
    struct buffer names = {0};
    for (const struct format *const *format = all_formats(); *format; format++)
        buffer_printf(&names, " %s", (*format)->name);
    problem_set(problem, "--format %s: no such format; choose from:%s", name, buffer_text(&names));
    buffer_free(&names);
    return NULL;
}

static void take_sample(struct detection *detection, struct span bytes, bool whole_input)
{
    buffer_clear(&detection->bytes);
    buffer_append(&detection->bytes, bytes.data, bytes.length);
    buffer_reserve(&detection->bytes, TEXT_PADDING);
    const char *first = span_find(bytes, "\n"), *last = span_find_last(bytes, "\n");
    struct span text = whole_input ? bytes : span_between(bytes.data, last ? last + 1 : bytes.data);
    /* A very long first line is shown as far as it goes. */
    if (!last && bytes.length >= LAST_SAMPLE)
        text = bytes;
    if (memchr(bytes.data, '\0', first ? (size_t)(first - bytes.data) : bytes.length))
        text.length = 0;
    buffer_clear(&detection->text);
    buffer_repeat(&detection->text, "\n", TEXT_PADDING);
    buffer_append(&detection->text, text.data, text.length);
    memset(buffer_reserve(&detection->text, TEXT_PADDING), 0, TEXT_PADDING);
    char *start = detection->text.data + TEXT_PADDING;
    detection->sample.bytes = buffer_span(&detection->bytes);
    detection->sample.text = (struct span){start, strip_terminal_codes(start, text.length)};
}

static int best_score(struct detection *detection, const struct format *forced)
{
    int best = SCORE_NO;
    detection->format = NULL;
    for (const struct format *const *format = all_formats(); *format; format++) {
        int score = !forced || forced == *format ? (*format)->probe(&detection->sample) : SCORE_NO;
        if (score > best) {
            best = score;
            detection->format = *format;
        }
    }
    return best;
}

static bool has_lines(struct span text, size_t wanted)
{
    for (struct span line; wanted > 0 && span_line(&text, &line);)
        wanted -= line.length > 0;
    return wanted == 0;
}

static void sample_until_known(struct detection *detection, struct source *source,
                               const struct format *forced)
{
    bool live = source_is_live(source);
    for (size_t wanted = live ? 1 : FIRST_SAMPLE;;) {
        struct span bytes = source_peek(source, wanted);
        bool ended = bytes.length < wanted;
        bytes = span_head(bytes, MAX(wanted, FIRST_SAMPLE));
        take_sample(detection, bytes, ended);
        int score = best_score(detection, forced);
        bool enough = !live || forced || has_lines(detection->sample.text, LIVE_LINES_FOR_GENERIC);
        if (ended || wanted >= LAST_SAMPLE || score >= SCORE_LIKELY || (score > SCORE_NO && enough))
            return;
        wanted = live && bytes.length < FIRST_SAMPLE ? bytes.length + 1 : bytes.length * 8;
    }
}

static const char *foreign_container(struct span bytes)
{
    if (span_starts(bytes, "PK\3\4"))
        return "a zip archive or a spreadsheet; unpack it, or save it as CSV";
    if (span_starts(bytes, "\3757zXZ") || span_starts(bytes, "BZh"))
        return "compressed with xz or bzip2; unpack it, or pipe it in: xzcat FILE | latreport -";
    if (span_starts(span_skip(bytes, 257), "ustar"))
        return "a tar archive; unpack it and give the folder";
    return NULL;
}

static void explain_failure(const struct sample *sample, struct problem *problem)
{
    const char *container = foreign_container(sample->bytes);
    if (span_trim(sample->bytes).length == 0)
        problem_set(problem, "%s: is empty; check that the tracer ran and wrote here",
                    sample->path);
    else if (container)
        problem_set(problem, "%s: is %s", sample->path, container);
    else if (sample->bytes.length >= LAST_SAMPLE && !span_find(sample->bytes, "\n"))
        problem_set(problem,
                    "%s: not a trace that latreport knows: it opens with megabytes that hold no "
                    "line end (a line must be under 64 MiB); check that it is the right file",
                    sample->path);
    else
        problem_set(problem,
                    "%s: not a trace that latreport knows; see latreport --help for the formats, "
                    "or name one with --format",
                    sample->path);
}

struct detection detect_format(struct source *source, const char *forced, struct problem *problem)
{
    struct detection detection = {.sample.path = source_name(source)};
    const struct format *given = forced ? find_format(forced, problem) : NULL;
    if (forced && !given)
        return detection;
    sample_until_known(&detection, source, given);
    const char *container = foreign_container(detection.sample.bytes);
    if (given || container)
        detection.format = detection.sample.bytes.length > 0 ? given : NULL;
    if (problem_occurred(source_problem(source))) {
        detection.format = NULL;
        problem_set(problem, "%s", source_problem(source)->text);
    } else if (!detection.format) {
        explain_failure(&detection.sample, problem);
    }
    return detection;
}

void detection_free(struct detection *detection)
{
    buffer_free(&detection->bytes);
    buffer_free(&detection->text);
}
