#include "analysis/findings/draft.h"

#include <math.h>
#include <stdio.h>

#include "analysis/attribution.h"
#include "base/escape.h"

static const dimension targets[] = {DIM_FILE, DIM_PEER, DIM_DEVICE, DIM_OBJECT, DIM_SQL};

struct draft draft_begin(const struct survey *survey, const char *type)
{
    return (struct draft){
        .survey = survey,
        .finding = {.type = type, .from_ns = ABSENT, .to_ns = ABSENT, .period_ns = ABSENT},
    };
}

static int64_t to_integer(double value)
{
    return llround(fmin(fmax(value, 0), (double)TOTAL_MAX));
}

void draft_submit(struct draft *draft, double time, struct candidates *candidates)
{
    draft->finding.text = buffer_take(&draft->text);
    draft->finding.arguments = buffer_take(&draft->arguments);
    draft->finding.time = to_integer(time);
    /* A name keeps its case. */
    static const char *const hedges[] = {"about ", "over ", "under "};
    for (size_t i = 0; i < COUNT_OF(hedges); i++)
        if (span_starts(span_of(draft->finding.text), hedges[i]))
            draft->finding.text[0] += 'A' - 'a';
    *ARRAY_PUSH(candidates) = draft->finding;
}

void draft_say(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&draft->text, format, arguments);
    va_end(arguments);
}

void draft_say_place(struct draft *draft, value_id value)
{
    if (value == NO_VALUE)
        return;
    buffer_putc(&draft->text, ' ');
    attribution_phrase(&draft->text, draft->survey->view->labels, value);
}

const char *op_name(const struct survey *survey, value_id op)
{
    const struct labels *labels = survey->view->labels;
    const char *name = labels_text(labels, op);
    /* The only op of a histogram stream may be a whole title, which would swamp the sentence. */
    bool is_title = labels->values_in[DIM_OP] <= 2 && strlen(name) > 32;
    return op == NO_VALUE || op == labels->op_all || is_title ? NULL : name;
}

void draft_say_rows(struct draft *draft, value_id op, bool plural)
{
    const struct survey *survey = draft->survey;
    const char *name = op_name(survey, op), *noun = "operation";
    if (survey->view->store->all_averaged)
        noun = "average";
    else if (survey->view->unit == UNIT_CYCLES && !survey->view->weight_by_period)
        noun = "sample";
    else if (survey->sequential || survey->kind == KIND_CALL)
        noun = "call";
    else if (name && strchr(name, ' '))
        noun = "event";
    draft_say(draft, "%s%s%s%s", name ? name : "", name ? " " : "", noun, plural ? "s" : "");
}

void draft_option(struct draft *draft, const char *option, const char *argument)
{
    buffer_printf(&draft->arguments, "%s%s ", draft->arguments.length > 0 ? " " : "", option);
    escape_shell(&draft->arguments, argument);
}

void draft_where(struct draft *draft, value_id value)
{
    const struct labels *labels = draft->survey->view->labels;
    struct finding *finding = &draft->finding;
    if (value == NO_VALUE || value == labels->op_all || finding->where_count == MAX_FINDING_LABELS)
        return;
    finding->where[finding->where_count++] = value;

    struct buffer filter = {0};
    buffer_printf(&filter, "%s=", labels->dimension_names[labels->value_dimensions[value]]);
    escape_glob(&filter, labels_text(labels, value));
    draft_option(draft, "--where", buffer_text(&filter));
    buffer_free(&filter);
}

/* A power of ten of at most a fiftieth of `length`: rounding to it keeps commands short. */
static int64_t round_step(int64_t length)
{
    int64_t step = 1;
    while (step < NS_PER_S && step * 500 <= length)
        step *= 10;
    return step;
}

void draft_during(struct draft *draft, int64_t from, int64_t to)
{
    const struct survey *survey = draft->survey;
    int64_t origin = survey->view->store->start;
    int64_t step = round_step(to == OPEN_END ? (int64_t)survey->slot_width * 50 : to - from);
    from = MAX(from, survey->view->from);
    draft->finding.from_ns = MAX(from - origin, 0);
    if (draft->finding.from_ns >= step)
        draft_option(draft, "--from",
                     format_latency_option(draft->finding.from_ns / step * step, UNIT_NS).text);
    if (to == OPEN_END)
        return;
    draft->finding.to_ns = MAX(to - origin, draft->finding.from_ns);
    draft_option(draft, "--to",
                 format_latency_option((draft->finding.to_ns / step + 1) * step, UNIT_NS).text);
}

value_id target_of(const struct labels *labels, set_id set)
{
    value_id value = NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(targets) && value == NO_VALUE; i++)
        value = labels_get(labels, set, targets[i]);
    return value;
}

bool is_target(const struct labels *labels, value_id value)
{
    return value != NO_VALUE && memchr(targets, labels->value_dimensions[value], sizeof targets);
}

static int64_t two_digits(double value)
{
    double step = value < 100 ? 1 : pow(10, floor(log10(value)) - 1);
    return to_integer(round(value / step) * step);
}

static struct short_text about(struct short_text number)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "about %s", number.text);
    return text;
}

struct short_text unhedged(struct short_text number)
{
    size_t hedge = span_starts(span_of(number.text), "about ") ? strlen("about ") : 0;
    memmove(number.text, number.text + hedge, sizeof number.text - hedge);
    return number;
}

struct short_text hedged_once(const struct draft *draft, struct short_text number)
{
    return strstr(buffer_text(&draft->text), "about ") ? unhedged(number) : number;
}

struct short_text say_latency(const struct survey *survey, double value, bool estimated)
{
    enum unit unit = survey->view->unit;
    return estimated ? about(format_latency_round(two_digits(value), unit))
                     : format_latency(to_integer(value), unit);
}

struct short_text say_count(double count, bool estimated)
{
    return estimated ? about(format_count(two_digits(count))) : format_count(to_integer(count));
}

struct short_text say_share(double part, double whole, bool estimated)
{
    double percent = whole > 0 ? fmin(100 * part / whole, 100) : 0;
    struct short_text text;
    if (percent > (estimated ? 99.5 : 99) && (estimated || percent < 100 - 1e-9))
        return (struct short_text){"over 99%"};
    if (percent < 0.01)
        return (struct short_text){"under 0.01%"};
    snprintf(text.text, sizeof text.text, percent < 9.95 ? "%.2g%%" : "%.0f%%", percent);
    return estimated ? about(text) : text;
}

struct short_text say_duration(int64_t ns)
{
    return format_latency(ns, UNIT_NS);
}

struct short_text say_moment(const struct survey *survey, int64_t time)
{
    const struct store *store = survey->view->store;
    int decimals = 0;
    for (int64_t span = survey->end - survey->start; span < 300 * NS_PER_S && decimals < 6;
         span *= 10)
        decimals++;
    struct short_text text, offset = format_seconds(MAX(time - store->start, 0), decimals);
    if (clock_is_wall(store->clock))
        snprintf(text.text, sizeof text.text, "+%s s (%s)", offset.text,
                 format_time_of_day(time, decimals).text);
    else
        snprintf(text.text, sizeof text.text, "+%s s", offset.text);
    return text;
}
