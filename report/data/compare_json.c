/* compare.json. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/signature.h"
#include "report/compare.h"
#include "report/data/data.h"
#include "report/data/json.h"

static const char *const side_names[SIDE_COUNT] = {"base", "new"};
static const char *const statistic_keys[STAT_COUNT] = {"p50", "p99", "mean"};

/* Factors by statistic, where 0 is unknown. */
static void put_factors(struct buffer *out, const double *factors)
{
    for (size_t stat = 0; stat < STAT_COUNT; stat++) {
        buffer_printf(out, "%s\"%s\": ", stat ? ", " : "{", statistic_keys[stat]);
        if (factors[stat] > 0)
            buffer_printf(out, "%.4g", factors[stat]);
        else
            buffer_puts(out, "null");
    }
    buffer_putc(out, '}');
}

static void put_side(struct buffer *out, const struct row_side *side)
{
    buffer_printf(out, "{\"count\": %" PRId64 ", \"errors\": %" PRId64, side->count, side->errors);
    for (size_t stat = 0; stat < STAT_COUNT; stat++)
        put_integer_member(out, statistic_keys[stat], side->stats[stat].typical);
    buffer_printf(out, ", \"exact\": %s}", side->exact ? "true" : "false");
}

static void put_row(struct buffer *out, const struct comparison *comparison,
                    const struct compare_row *row)
{
    buffer_puts(out, "{\"key\": ");
    put_json_texts(out, row->key, comparison->by_count);
    buffer_printf(out,
                  ", \"kind\": \"%s\", \"verdict\": \"%s\", \"reason\": ", kind_name(row->kind),
                  verdict_name(row->verdict));
    escape_json(out, row->reason);
    if (row->place) {
        buffer_puts(out, ",\n   \"where\": {");
        escape_json(out, row->place_dimension);
        buffer_puts(out, ": ");
        escape_json(out, row->place_value);
        buffer_puts(out, "}, \"where_text\": ");
        escape_json(out, row->place);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        buffer_printf(out, ",\n   \"%s\": ", side_names[side]);
        put_side(out, &row->sides[side]);
    }
    double changes[STAT_COUNT];
    for (enum statistic stat = 0; stat < STAT_COUNT; stat++)
        changes[stat] = compare_row_change(comparison, row, stat);
    buffer_puts(out, ",\n   \"change\": ");
    put_factors(out, changes);
    buffer_putc(out, '}');
}

static void put_runs(struct buffer *out, const struct comparison *comparison)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        buffer_printf(out, ",\n \"%s\": [", side_names[side]);
        const char *separator = "";
        for (size_t i = 0; i < comparison->runs.count; i++) {
            if (comparison->runs.items[i].side != side)
                continue;
            buffer_puts(out, separator);
            escape_json(out, comparison->runs.items[i].name);
            separator = ", ";
        }
        buffer_putc(out, ']');
    }
}

static void put_method(struct buffer *out, const struct comparison *comparison)
{
    static const char *const bases[] = {
        [COUNTS_TOTAL] = "total", [COUNTS_RATE] = "rate", [COUNTS_SHARE] = "share"};
    buffer_printf(out,
                  ",\n \"interleaved\": %s, \"counts\": \"%s\", \"recorded_from\": %" PRId64
                  ",\n \"thresholds\": {",
                  comparison->interleaved ? "true" : "false", bases[comparison->counts],
                  comparison->threshold);
    for (size_t stat = 0; stat < STAT_COUNT; stat++) {
        const struct bar *bar = &comparison->thresholds.bars[stat];
        buffer_printf(out, "\"%s\": {\"ratio\": %g, \"floor\": %" PRId64 "}, ",
                      statistic_keys[stat], bar->ratio, bar->floor);
    }
    buffer_printf(out, "\"overall\": {\"ratio\": %g, \"floor\": %" PRId64 "}},\n \"shift\": ",
                  comparison->thresholds.overall.ratio, comparison->thresholds.overall.floor);
    put_factors(out, comparison->shifts);
    buffer_printf(out, ", \"all_slower\": %s", comparison->all_slower ? "true" : "false");
}

void render_comparison_json(struct buffer *out, const struct comparison *comparison)
{
    buffer_printf(out, JSON_OPENING "1, \"verdict\": \"%s\"",
                  comparison_failed(comparison) ? "regressed" : "pass");
    put_runs(out, comparison);
    buffer_printf(out, ",\n \"unit\": \"%s\", \"by\": ", unit_name(comparison->unit));
    put_json_texts(out, comparison->by, comparison->by_count);
    put_method(out, comparison);
    buffer_puts(out, ",\n \"rows\": [");
    for (size_t i = 0; i < comparison->rows.count; i++) {
        buffer_puts(out, i ? ",\n  " : "\n  ");
        put_row(out, comparison, &comparison->rows.items[i]);
    }
    buffer_putc(out, ']');
    json_limits_member(out, &comparison->limits);
    buffer_puts(out, ",\n \"notes\": ");
    put_json_texts(out, (const char *const *)comparison->notes.items, comparison->notes.count);
    buffer_puts(out, ",\n \"warnings\": ");
    put_json_texts(out, (const char *const *)comparison->warnings.items,
                   comparison->warnings.count);
    buffer_puts(out, "}\n");
}
