/* From the halves of a call to a row of the store. */
#include "parsers/strace/arguments.h"
#include "parsers/strace/parser.h"

/* Of an open call's arguments, no effect needs more than this. */
#define KEPT_ARGUMENT_BYTES 2048

static ALWAYS_INLINE value_id op_of(struct parser *parser, const struct syscall *syscall,
                                    const struct record *record)
{
    if (UNLIKELY(!syscall))
        return name_text(parser->names, DIM_OP, NO_VALUE, hashed(record->name));
    value_id *op = &parser->names->ops[syscall->slot];
    if (UNLIKELY(*op == NO_VALUE))
        *op = labels_value(&parser->store->labels, DIM_OP, syscall->name);
    return *op;
}

static ALWAYS_INLINE set_id thread_labels(struct parser *parser, struct task *task)
{
    if (UNLIKELY(task->labels == EMPTY_SET))
        task_make_labels(&parser->tasks, task);
    return task->labels;
}

static ALWAYS_INLINE bool has_effect(const struct syscall *syscall)
{
    return syscall && syscall->acts_on_return;
}

static set_id labels_of_open_call(struct parser *parser, struct task *task)
{
    struct row_labels key = {thread_labels(parser, task), task->open.op * 2 + task->open.idle,
                             task->open.object};
    return name_row(parser->names, key);
}

/* With -r, a call that starts before its thread's last one ended shows that deltas are missing. */
static ALWAYS_INLINE void note_order(struct parser *parser, struct task *task,
                                     const struct call *call, int64_t end)
{
    struct timeline *timeline = &parser->timeline;
    if (UNLIKELY(call->start < task->last_end)) {
        int64_t drift = (call->line - task->last_line + 1) * timeline->resolution;
        int64_t overlap = MAX(task->last_end - call->start - drift, 0);
        timeline->overlap = MIN(timeline->overlap + MIN(overlap, LATENCY_MAX), TIME_MAX);
    }
    task->last_end = end;
    task->last_line = call->line;
    timeline->latest = MAX(timeline->latest, end);
}

static set_id labels_of_failure(struct parser *parser, struct row_labels key, struct span error)
{
    value_id name = name_text(parser->names, DIM_ERRNO, NO_VALUE, hashed(error));
    key.object = span_is(error, "EBADF") ? NO_VALUE : key.object;
    return name_row(parser->names, (struct row_labels){name_row(parser->names, key), .object = name});
}

static ALWAYS_INLINE void add_row(struct parser *parser, struct task *task, const struct call *call,
                                  const struct record *ending)
{
    struct store *store = parser->store;
    struct row_labels key = {thread_labels(parser, task), call->op * 2 + call->idle, call->object};
    int64_t end = call->start + ending->duration;
    unsigned flags = call->syscall ? call->syscall->flags : 0;
    parser->stack_row = UNLIKELY(ending->error.length > 0)
                            ? labels_of_failure(parser, key, ending->error)
                            : name_row(parser->names, key);
    store_add_event(store, parser->stack_row, end, ending->duration);
    store_set(store, COLUMN_LOG_LINE, call->line);
    if (flags & SYSCALL_MOVES_BYTES)
        store_set(store, COLUMN_BYTES, ending->result);
    if (UNLIKELY(flags & SYSCALL_POLLS))
        store_set(store, COLUMN_READY, ending->result);
    if (UNLIKELY(task->reused)) {
        store_set(store, COLUMN_NEW_THREAD, 1);
        task->reused = false;
    }
    note_order(parser, task, call, end);
    parser->timed++;
}

void abandon_open_call(struct parser *parser, struct task *task, int64_t time)
{
    const struct call *call = &task->open;
    bool clocked = parser->timeline.clock != CLOCK_NONE;
    if (task->has_open && !(call->syscall && call->syscall->effect == EFFECT_EXIT))
        store_add_unfinished(parser->store,
                             (struct unfinished){labels_of_open_call(parser, task),
                                                 clocked ? call->start : UNKNOWN_TIME,
                                                 clocked ? MAX(time - call->start, 0) : ABSENT,
                                                 call->line});
    task->has_open = false;
}

void end_task(struct parser *parser, struct task *task, int64_t time)
{
    abandon_open_call(parser, task, time);
    tasks_remove(&parser->tasks, task);
}

/* The open call did return, but the log does not say when. */
static void close_unmeasured(struct parser *parser, struct task *task)
{
    store_add_unmeasured(parser->store, labels_of_open_call(parser, task), task->open.start);
    task->has_open = false;
}

/* The thread goes on, though its last call has not been seen to return. */
static void supersede_open_call(struct parser *parser, struct task *task)
{
    if (task->gone_at != UNKNOWN_TIME)
        abandon_open_call(parser, task, task->gone_at);
    else
        close_unmeasured(parser, task);
    tasks_end_clone(&parser->tasks, task, SPAN(""), 0);
}

/* An ordinary send or receive names no address, and then has no effect. */
static ALWAYS_INLINE bool is_inert(const struct syscall *syscall, struct span arguments)
{
    return LIKELY(!has_effect(syscall)) ||
           (syscall->effect == EFFECT_NONE && names_no_address(arguments));
}

static void keep_arguments(struct task *task, struct span arguments)
{
    struct buffer *kept = &task->arguments;
    size_t length = MIN(arguments.length, 2 * KEPT_ARGUMENT_BYTES - kept->length);
    char *place = buffer_reserve(kept, length + TEXT_PADDING);
    memset(mempcpy(place, arguments.data, length), 0, TEXT_PADDING);
    kept->length += length;
}

static ALWAYS_INLINE void open_call(struct parser *parser, struct task *task,
                                    const struct call *call, struct span arguments)
{
    task->open = *call;
    task->has_open = true;
    task->gone_at = UNKNOWN_TIME;
    task->arguments.length = 0;
    task->open_is_inert = is_inert(call->syscall, arguments);
    if (task->open_is_inert)
        return;
    keep_arguments(task, span_head(arguments, KEPT_ARGUMENT_BYTES));
    if (call->syscall->effect == EFFECT_CLONE)
        tasks_begin_clone(&parser->tasks, task);
}

static ALWAYS_INLINE void close_open_call(struct parser *parser, struct task *task,
                                          const struct record *record)
{
    task->has_open = false;
    if (task->open_is_inert || is_inert(task->open.syscall, record->arguments))
        return;
    keep_arguments(task, record->arguments);
    apply_effect(parser, task, &task->open, buffer_span(&task->arguments), record);
}

void take_tail(struct parser *parser, struct task *task, const struct record *record)
{
    const struct syscall *syscall = task->open.syscall;
    switch ((enum ending)record->ending) {
    case ENDING_TIMED:
        close_open_call(parser, task, record);
        add_row(parser, task, &task->open, record);
        break;
    case ENDING_UNTIMED:
        close_open_call(parser, task, record);
        parser->untimed++;
        reader_skip(parser->reader, parser->line, "a call with no duration");
        break;
    case ENDING_NO_RETURN:
        /* It stays open: the line of the task's death, if there is one, says how long it waited. */
        task->gone_at = parser->timeline.now;
        if (syscall && syscall->effect == EFFECT_EXIT)
            end_task(parser, task, parser->timeline.now);
        break;
    case ENDING_UNREADABLE:
        close_unmeasured(parser, task);
        break;
    case ENDING_DETACHED:
        end_task(parser, task, parser->timeline.latest);
        break;
    default:
        break;
    }
}

static ALWAYS_INLINE struct call enter_call(struct parser *parser, struct task *task,
                                            const struct record *record)
{
    const struct syscall *syscall = record->syscall;
    unsigned flags = syscall ? syscall->flags : 0;
    value_id object = NO_VALUE;
    /* Usually a descriptor that we know. */
    if ((record->subject.text.length | record->fd_mark.text.length) == 0)
        object = descriptors_low_label(task->descriptors, record->fd);
    if (object == NO_VALUE && (flags & (SYSCALL_FD | SYSCALL_PATH | SYSCALL_FUTEX)))
        object = object_at_entry(parser, task, record);
    /* At the entry: another thread may be given the number before the close is seen to return. */
    if (syscall && syscall->effect == EFFECT_CLOSE) {
        descriptors_set(task->descriptors, record->fd, (struct descriptor){0});
        parser->closes++;
    }
    return (struct call){syscall,     op_of(parser, syscall, record),
                         object,      (flags & SYSCALL_IDLE) || record->futex_wait,
                         record->fd,  parser->timeline.now,
                         parser->line};
}

static ALWAYS_INLINE void take_whole_call(struct parser *parser, struct task *task,
                                          const struct record *record)
{
    struct call call = enter_call(parser, task, record);
    if (!is_inert(call.syscall, record->arguments)) {
        /* A copy, so that `call` itself can stay in registers. */
        struct call affected = call;
        apply_effect(parser, task, &affected, record->arguments, record);
        call.object = affected.object;
    }
    add_row(parser, task, &call, record);
}

static ALWAYS_INLINE void take_first_half(struct parser *parser, struct task *task,
                                          const struct record *record)
{
    struct call call = enter_call(parser, task, record);
    open_call(parser, task, &call, record->arguments);
    parser->stack_row = EMPTY_SET;
    parser->suspended_tid = task->tid;
    parser->suspended_line = parser->line;
}

/* Takes the task's records for as long as each is what should come next, and returns the first
 * that is not. */
static ALWAYS_INLINE const struct record *take_run(struct parser *parser, struct task *task,
                                                   const struct record *record,
                                                   const struct record *end)
{
    if (task->has_open) {
        if (record->type != RECORD_RESUMED || task->open.syscall != record->syscall)
            return record;
        timeline_advance(&parser->timeline, record, ++parser->line);
        close_open_call(parser, task, record);
        add_row(parser, task, &task->open, record++);
    }
    for (; record < end && record->common && record->type == RECORD_CALL &&
           record->tid == task->tid;
         record++) {
        if (!record->syscall || record->delta != NO_DELTA)
            __builtin_unreachable();
        timeline_advance(&parser->timeline, record, ++parser->line);
        if (UNLIKELY(record->ending == ENDING_UNFINISHED)) {
            take_first_half(parser, task, record);
            return record + 1;
        }
        take_whole_call(parser, task, record);
    }
    return record;
}

size_t take_common_calls(struct parser *parser, const struct record *records, size_t count)
{
    const set_id input = parser->reader->input->labels;
    const struct record *record = records, *end = records + count;
    for (const struct record *last = NULL; record != last && record < end && record->common;) {
        struct task *task = tasks_cached(&parser->tasks, record->tid);
        last = record;
        if (LIKELY(task && task->input == input))
            record = take_run(parser, task, record, end);
    }
    return (size_t)(record - records);
}

void take_call(struct parser *parser, struct task *task, const struct record *record)
{
    if (task->has_open)
        supersede_open_call(parser, task);
    if (record->ending == ENDING_TIMED) {
        take_whole_call(parser, task, record);
        return;
    }
    struct call call = enter_call(parser, task, record);
    open_call(parser, task, &call, record->ending == ENDING_UNTIMED ? SPAN("") : record->arguments);
    take_tail(parser, task, record);
}

/* A futex call whose first half is missing: only a wait fails in these ways or takes this long. */
static bool looks_like_wait(const struct record *record)
{
    return record->ending != ENDING_TIMED || record->error.length > 0 ||
           (record->result == 0 && record->duration >= NS_PER_MS);
}

void take_resumed(struct parser *parser, struct task *task, const struct record *record)
{
    value_id op = op_of(parser, record->syscall, record);
    if (UNLIKELY(!task->has_open || task->open.op != op)) {
        unsigned flags = record->syscall ? record->syscall->flags : 0;
        int64_t duration = record->ending == ENDING_TIMED ? record->duration : 0;
        bool idle = (flags & SYSCALL_IDLE) || ((flags & SYSCALL_FUTEX) && looks_like_wait(record));
        if (task->has_open)
            supersede_open_call(parser, task);
        open_call(parser, task,
                  &(struct call){record->syscall, op, NO_VALUE, idle, NO_FD,
                                 parser->timeline.now - duration, parser->line},
                  SPAN(""));
    }
    take_tail(parser, task, record);
}
