#include "cli/options.h"

#define HELP_COLUMN 30

/* Whether an earlier table has the option's name or, with `letter`, its letter. */
static bool is_taken(const struct option_group *groups, size_t before,
                     const struct option_spec *option, bool letter)
{
    for (size_t i = 0; i < before; i++)
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            if (letter ? spec->letter == option->letter : strcmp(spec->name, option->name) == 0)
                return true;
    return false;
}

static void put_option(struct buffer *out, const struct option_spec *spec, bool with_letter)
{
    size_t start = out->length;
    buffer_printf(out, with_letter ? "  -%c, " : "     %c", with_letter ? spec->letter : ' ');
    buffer_printf(out, "--%s %s", spec->name, spec->argument ? spec->argument : "");
    buffer_repeat(out, " ", HELP_COLUMN - MIN(out->length - start, HELP_COLUMN - 2));
    buffer_printf(out, "%s\n", spec->help);
}

static void put_options(struct buffer *out, const struct command *command)
{
    struct option_group groups[MAX_OPTION_GROUPS];
    size_t count = option_groups_of(command, groups);
    for (size_t i = 0; i < count; i++) {
        if (groups[i].title)
            buffer_printf(out, "\n%s:\n", groups[i].title);
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            if (!is_taken(groups, i, spec, false))
                put_option(out, spec, spec->letter && !is_taken(groups, i, spec, true));
    }
}

static void put_overview(struct buffer *out)
{
    buffer_puts(out, "\nCommands (each has its own --help):\n");
    for (const struct command *const *command = all_commands; *command; command++)
        buffer_printf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    buffer_puts(out, "\nFormats, found by content; plain, zstd or gzip:\n");
    for (const struct format *const *format = all_formats(); *format; format++)
        buffer_printf(out, "  %-15s %s\n", (*format)->name, (*format)->description);
}

void render_help(struct buffer *out, const struct command *command)
{
    bool is_default = command == &report_command;
    buffer_printf(out, "Usage: latreport %s %s\n%s\n\nExamples:\n%s",
                  is_default ? "[report]" : command->name, command->usage, command->summary,
                  command->examples);
    if (!span_ends(buffer_span(out), "\n"))
        buffer_putc(out, '\n');
    if (is_default)
        put_overview(out);
    put_options(out, command);
    buffer_puts(out, "\nExit status: 0 fine; 1 a regression or a broken budget; 2 could not do the "
                     "job.\n");
}

void render_option_list(struct buffer *out, const struct command *command)
{
    struct option_group groups[MAX_OPTION_GROUPS];
    size_t count = option_groups_of(command, groups);
    for (size_t i = 0; i < count; i++)
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            if (!is_taken(groups, i, spec, false))
                buffer_printf(out, "--%s\t%s\t%s\n", spec->name,
                              spec->argument ? spec->argument : "-", spec->help);
}
