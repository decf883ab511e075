#include <inttypes.h>

#include "base/escape.h"
#include "report/data/data.h"

static void text_member(struct buffer *out, const char *before, const char *name, const char *text)
{
    buffer_printf(out, "%s\"%s\": ", before, name);
    escape_json(out, text);
}

void json_limits_member(struct buffer *out, const struct limits *limits)
{
    if (limits->count == 0)
        return;
    buffer_puts(out, ",\n \"limits\": [");
    for (size_t i = 0; i < limits->count; i++) {
        const struct limit *limit = &limits->items[i];
        text_member(out, i ? ",\n  {" : "\n  {", "limit", limit->text);
        text_member(out, ", ", "op", limit->op);
        text_member(out, ", ", "figure", limit->figure);
        buffer_printf(out, ", \"bound\": %" PRId64 ", \"actual\": %" PRId64 ", \"exact\": %s",
                      limit->bound, limit->actual, limit->estimated ? "false" : "true");
        text_member(out, ", ", "outcome", limit_outcome(limit));
        text_member(out, ", ", "text", limit->verdict);
        buffer_putc(out, '}');
    }
    buffer_putc(out, ']');
}
