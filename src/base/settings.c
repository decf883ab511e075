#include "base/settings.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/units.h"

const char *settings_next(const struct settings *settings, const char *name, size_t *cursor)
{
    while (settings && *cursor < settings->count) {
        const struct setting *setting = &settings->items[(*cursor)++];
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    }
    return NULL;
}

const char *settings_get(const struct settings *settings, const char *name)
{
    const char *last = NULL, *value;
    for (size_t cursor = 0; (value = settings_next(settings, name, &cursor));)
        last = value;
    return last;
}

bool settings_integer(const struct settings *settings, const char *name, int64_t low, int64_t high,
                      int64_t *value, struct problem *problem)
{
    const char *text = settings_get(settings, name);
    int64_t read;
    if (!text)
        return true;
    if (!parse_integer(span_of(text), &read) || read < low || read > high)
        return problem_set(problem, "--%s %s: give a whole number from %" PRId64 " to %" PRId64,
                           name, text, low, high);
    *value = read;
    return true;
}

bool settings_real(const struct settings *settings, const char *name, double low, double high,
                   double *value, struct problem *problem)
{
    const char *text = settings_get(settings, name);
    if (!text)
        return true;
    char *end;
    double read = strtod(text, &end);
    if (end == text || *end || !(read >= low && read <= high))
        return problem_set(problem, "--%s %s: give a number from %g to %g", name, text, low, high);
    *value = read;
    return true;
}

bool settings_duration(const struct settings *settings, const char *name, int64_t *ns,
                       struct problem *problem)
{
    const char *text = settings_get(settings, name);
    int64_t read;
    if (!text)
        return true;
    if (!parse_duration(span_of(text), &read) || read == 0 || read > 3650 * NS_PER_DAY)
        return problem_set(problem, "--%s %s: give a length of time, such as 500ms or 10s", name,
                           text);
    *ns = read;
    return true;
}
