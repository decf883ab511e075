#include <inttypes.h>

#include "report/data/data.h"
#include "report/data/json.h"

void json_limits_member(struct buffer *out, const struct limits *limits)
{
    if (limits->count == 0)
        return;
    buffer_puts(out, ",\n \"limits\": [");
    for (size_t i = 0; i < limits->count; i++) {
        const struct limit *limit = &limits->items[i];
        put_text_member(out, i ? ",\n  {" : "\n  {", "limit", limit->text);
        put_text_member(out, ", ", "op", limit->op);
        put_text_member(out, ", ", "figure", limit->figure);
        buffer_printf(out, ", \"bound\": %" PRId64 ", \"actual\": %" PRId64 ", \"exact\": %s",
                      limit->bound, limit->actual, limit->estimated ? "false" : "true");
        put_text_member(out, ", ", "outcome", limit_outcome(limit));
        put_text_member(out, ", ", "text", limit->verdict);
        buffer_putc(out, '}');
    }
    buffer_putc(out, ']');
}
