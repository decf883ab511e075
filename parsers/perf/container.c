#include <dirent.h>

#include "base/number.h"
#include "parsers/perf/recording.h"

#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define FEATURE_COUNT 256
#define SECTION_SIZE 16
#define SLURP_SIZE ((size_t)1 << 20)

/* A file-mode recording, which must be read out of order: its build-ids come last. */
struct file {
    struct source *source;
    bool on_disk;
    struct buffer contents; /* if it came through a pipe or a decompressor */
    uint64_t size;
    uint64_t position, end; /* of the records still to be read */
};

struct section {
    uint64_t offset, size;
};

static struct section take_section(struct cursor *cursor)
{
    struct section section = {.offset = cursor_u64(cursor)};
    section.size = cursor_u64(cursor);
    return section;
}

static bool file_holds(const struct file *file, struct section section)
{
    return section.offset <= file->size && section.size <= file->size - section.offset;
}

static size_t file_read(struct file *file, void *into, struct section section)
{
    if (!file_holds(file, section) || !section.size)
        return 0;
    if (file->on_disk)
        return source_read_at(file->source, into, (size_t)section.size, section.offset);
    memcpy(into, file->contents.data + section.offset, (size_t)section.size);
    return (size_t)section.size;
}

/* A cursor on a copy in *memory; it is overrun from the start if the file lacks the section. */
static struct cursor load_section(const struct recording *recording, struct file *file,
                                  struct section section, struct buffer *memory)
{
    buffer_clear(memory);
    if (file_holds(file, section))
        memory->length = file_read(file, buffer_reserve(memory, (size_t)section.size), section);
    return (struct cursor){buffer_span(memory), recording->big_endian,
                           memory->length != section.size};
}

static void file_open(struct file *file, struct source *source)
{
    *file = (struct file){.source = source};
    file->on_disk = source_is_seekable(source, &file->size);
    if (file->on_disk)
        return;
    for (size_t got = 1; got; file->contents.length += got)
        got = source_read(source, buffer_reserve(&file->contents, SLURP_SIZE), SLURP_SIZE);
    file->size = file->contents.length;
}

static size_t supply_from_file(void *context, void *into, size_t size)
{
    struct file *file = context;
    struct section next = {file->position, MIN(size, file->end - file->position)};
    size_t got = file_read(file, into, next);
    file->position += got;
    if (file->on_disk)
        source_report_progress(file->source, file->position);
    return got;
}

static size_t supply_from_source(void *source, void *into, size_t size)
{
    return source_read(source, into, size);
}

/* Each entry is a perf_event_attr, then the section that holds its ids. */
static bool read_attrs(struct recording *recording, struct file *file, struct section section,
                       uint64_t entry_size)
{
    struct buffer table = {0}, id_memory = {0};
    struct cursor entries = load_section(recording, file, section, &table);
    bool sound = entry_size > SECTION_SIZE && entries.rest.length > 0;
    uint64_t id_room = file->size; /* lists that overlap would take quadratic time */
    while (sound && entries.rest.length) {
        struct cursor attr = cursor_part(&entries, entry_size - SECTION_SIZE);
        struct section ids = take_section(&entries);
        sound =
            !entries.overrun && ids.size <= id_room && file_holds(file, ids) &&
            events_add(&recording->events, attr, load_section(recording, file, ids, &id_memory));
        id_room -= ids.size;
    }
    buffer_free(&table);
    buffer_free(&id_memory);
    return sound;
}

/* The mask is an array of the writer's longs. Every perf sets the host name's bit, which shows
 * whether a big-endian writer's were 32 or 64 bits wide. */
static void take_feature_mask(struct cursor *header, bool present[FEATURE_COUNT])
{
    bool narrow = header->big_endian && !(cursor_u64_at(*header, 0) >> FEATURE_HOSTNAME & 1) &&
                  cursor_u64_at(*header, 0) >> (32 + FEATURE_HOSTNAME) & 1;
    size_t width = narrow ? 32 : 64;
    uint64_t word = 0;
    for (size_t bit = 0; bit < FEATURE_COUNT; bit++) {
        if (bit % width == 0)
            word = narrow ? cursor_u32(header) : cursor_u64(header);
        present[bit] = word >> bit % width & 1;
    }
}

/* Returns whether all were there. */
static bool read_features(struct recording *recording, struct file *file, uint64_t table,
                          const bool present[FEATURE_COUNT])
{
    struct buffer memory = {0};
    bool whole = true;
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!present[feature])
            continue;
        struct cursor entry =
            load_section(recording, file, (struct section){table, SECTION_SIZE}, &memory);
        struct section section = take_section(&entry);
        table += SECTION_SIZE;
        if (entry.overrun || !file_holds(file, section))
            whole = false;
        else if (feature_is_wanted(feature))
            read_feature(recording, feature, load_section(recording, file, section, &memory));
    }
    buffer_free(&memory);
    return whole;
}

static int is_thread_file(const struct dirent *entry)
{
    struct span name = span_of(entry->d_name);
    int64_t number;
    return span_eat(&name, "data.") && parse_integer(name, &number);
}

static void read_thread_file(struct recording *recording, const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    struct problem problem = {{0}};
    struct source *source = source_open(path, NULL, &problem);
    if (source) {
        if (!read_stream(recording, (struct byte_supply){supply_from_source, source}, name, 0))
            strings_add(&recording->damage, "%s ends inside a record, which is left out", name);
        problem = *source_problem(source);
        source_close(source);
    }
    if (problem_occurred(&problem))
        strings_add(&recording->damage, "%s", problem.text);
    free(path);
}

/* With --threads, each of perf's threads writes its records to a data.N beside the header. */
static void read_thread_files(struct recording *recording)
{
    const struct reader *reader = recording->reader;
    const char *base = path_base(reader->path);
    char *folder = reader->folder ? xstrdup(reader->folder)
                                  : xasprintf("%.*s.", (int)(base - reader->path), reader->path);
    struct dirent **entries = NULL;
    bool in_place = reader->folder || strcmp(base, "data") == 0;
    int count = in_place ? scandir(folder, &entries, is_thread_file, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        read_thread_file(recording, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (count <= 0)
        strings_add(&recording->damage, "it was recorded with --threads, but its data.N files are "
                                        "not beside it; give the whole folder");
    free(entries);
    free(folder);
}

static void read_data(struct recording *recording, struct file *file, struct section data,
                      const bool features[FEATURE_COUNT])
{
    /* perf fills in the size, and writes the features, only when it ends in good order. */
    bool killed = data.size == 0, cut = !file_holds(file, data);
    file->position = MIN(data.offset, file->size);
    file->end = killed || cut ? file->size : data.offset + data.size;
    if (killed)
        strings_add(&recording->damage,
                    "perf was killed before it finished the file; using the records it had "
                    "written, without build-ids. Stop perf with Ctrl-C or SIGTERM");
    else if (cut)
        strings_add(&recording->damage,
                    "the file is cut short, with %s of its records left; "
                    "using those. Copy it again",
                    format_share((double)(file->end - file->position), (double)data.size).text);
    else if (!read_features(recording, file, file->end, features))
        strings_add(&recording->damage, "the file is cut short after its records, so event names "
                                        "and build-ids may be missing; copy it again");
    struct byte_supply supply = {supply_from_file, file};
    if (!read_stream(recording, supply, "the file", file->position) && !killed && !cut)
        strings_add(&recording->damage, "the last record is incomplete, and is left out");
    if (features[FEATURE_DIRECTORY])
        read_thread_files(recording);
}

static bool read_file_mode(struct recording *recording)
{
    struct file file;
    file_open(&file, recording->reader->source);
    struct buffer memory = {0};
    struct cursor header =
        load_section(recording, &file, (struct section){0, FILE_HEADER_SIZE}, &memory);
    cursor_skip(&header, PIPE_HEADER_SIZE);
    uint64_t attr_size = cursor_u64(&header);
    struct section attrs = take_section(&header), data = take_section(&header);
    take_section(&header); /* event types, long unused */
    bool features[FEATURE_COUNT];
    take_feature_mask(&header, features);
    bool sound = !header.overrun && read_attrs(recording, &file, attrs, attr_size);
    if (sound)
        read_data(recording, &file, data, features);
    buffer_free(&memory);
    buffer_free(&file.contents);
    return sound || reader_fail(recording->reader, 0,
                                "the list of events in its header is "
                                "damaged or cut short; copy or record it again");
}

static bool read_pipe_mode(struct recording *recording)
{
    struct source *source = recording->reader->source;
    char header[PIPE_HEADER_SIZE];
    source_read_fully(source, header, sizeof header);
    if (!read_stream(recording, (struct byte_supply){supply_from_source, source}, "the stream",
                     sizeof header))
        strings_add(&recording->damage, "the stream is cut short inside a record; using those "
                                        "before it");
    return true;
}

bool read_container(struct recording *recording)
{
    struct reader *reader = recording->reader;
    struct span start = source_peek(reader->source, PIPE_HEADER_SIZE);
    if (span_starts(start, "PERFFILE") || span_starts(start, "ELIFFREP"))
        return reader_fail(reader, 0,
                           "this is version 1 of perf.data, older than memory "
                           "sampling; record with perf mem record");
    recording->big_endian = span_starts(start, "2ELIFREP");
    if (!recording->big_endian && !span_starts(start, "PERFILE2"))
        return reader_fail(reader, 0, "not a perf.data file; record with perf mem record");
    uint64_t size = cursor_u64_at((struct cursor){start, recording->big_endian}, 8);
    if (size == PIPE_HEADER_SIZE)
        return read_pipe_mode(recording);
    if (size >= FILE_HEADER_SIZE)
        return read_file_mode(recording);
    return reader_fail(reader, 0, "its header is damaged or cut short; copy or record it again");
}
