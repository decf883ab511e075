#include "cli/options.h"

#define WIDTH 80
#define COMMAND_COLUMN 11
#define FORMAT_COLUMN 20
#define OPTION_COLUMN 30

/* Ends the entry that began at `line` with `text`, wrapped between `indent` and WIDTH. */
static void put_description(struct buffer *out, size_t line, size_t indent, const char *text)
{
    bool no_room = out->length - line + 2 > indent;
    struct span rest = span_of(text);
    for (struct span word; (word = span_word(&rest)).length > 0; no_room = false) {
        if (no_room || out->length - line + 1 + word.length > WIDTH) {
            buffer_putc(out, '\n');
            line = out->length;
        }
        size_t used = out->length - line;
        buffer_repeat(out, " ", used < indent ? indent - used : 1);
        buffer_append(out, word.data, word.length);
    }
    buffer_putc(out, '\n');
}

static void put_entry(struct buffer *out, const char *name, size_t indent, const char *text)
{
    size_t line = out->length;
    buffer_printf(out, "  %s", name);
    put_description(out, line, indent, text);
}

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
    size_t line = out->length;
    if (with_letter)
        buffer_printf(out, "  -%c, --%s", spec->letter, spec->name);
    else
        buffer_printf(out, "      --%s", spec->name);
    if (spec->argument)
        buffer_printf(out, " %s", spec->argument);
    put_description(out, line, OPTION_COLUMN, spec->help);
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
        put_entry(out, (*command)->name, COMMAND_COLUMN, (*command)->summary);
    buffer_puts(out, "\nFormats, found by content; plain, zstd or gzip:\n");
    for (const struct format *const *format = all_formats(); *format; format++)
        put_entry(out, (*format)->name, FORMAT_COLUMN, (*format)->description);
}

void render_help(struct buffer *out, const struct command *command)
{
    bool is_default = command == &report_command;
    buffer_printf(out, "Usage: latreport %s %s\n%c%s.\n\nExamples:\n%s",
                  is_default ? "[report]" : command->name, command->usage,
                  command->summary[0] - 'a' + 'A', command->summary + 1, command->examples);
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
