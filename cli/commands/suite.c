/* Each thread takes the next file, checks it and renders it in memory. The piece is written at once
 * if its turn has come, and otherwise waits for the thread that finishes the file before it.
 * Waiting pieces are bounded in number and size: a thread that would get further ahead sleeps.
 *
 * A thread that sleeps or has no file left adds its core to `spare_cores`, from which the checker
 * starts more threads for a long search, such as the one that holds up the output. */
#include "cli/commands/suite.h"

#include "cli/commands/progress.h"
#include "cli/input/header_files.h"
#include "common/protocol/task.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The stack is set because the default follows `ulimit -s`, and the checker's parsers recurse. */
enum { MOST_WAITING = 4096, MOST_WAITING_BYTES = 16 << 20, STACK_BYTES = 16 << 20 };
enum { REPORT_BYTES = 64 << 10 }; /* the assumed size of a report that waits unrendered */

/* Where the format depends on earlier files, a piece is the report itself, not yet rendered. */
typedef struct {
    report_piece text;
    file_report *report;
    size_t bytes;
} piece;

typedef struct {
    const checker *check;
    const workload *load;
    const bundle *files;
    const request *asked;
    progress *meter;
    atomic_int spare_cores;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t advanced;
    reporter *out;
    size_t next_to_take, next_to_write;
    piece *waiting[MOST_WAITING]; /* by file index, modulo the length */
    size_t waiting_bytes;
    bool is_abandoned, lacks_memory;
} suite;

/* The copy is one allocation, and takes over the report. NULL if memory is out. */
static piece *move_piece(piece *from)
{
    piece *copy = malloc(sizeof *copy + (from->report ? 0 : from->bytes));
    if (!copy)
        return NULL;
    *copy = *from;
    char *next = (char *)(copy + 1);
    for (size_t i = 0; !from->report && i < CHANNEL_COUNT; i++) {
        copy->text.texts[i] = next;
        next = mempcpy(next, from->text.texts[i], from->text.sizes[i]);
    }
    from->report = NULL;
    return copy;
}

static void free_piece(piece *copy)
{
    if (copy)
        file_report_destroy(copy->report);
    free(copy);
}

static void write_piece(suite *run, const piece *next)
{
    const source_text *source = &bundle_input_at(run->files, run->next_to_write++)->source;
    if (next->bytes == 0 || run->is_abandoned)
        return;
    error_info no_memory;
    progress_pause(run->meter);
    if (next->report) {
        opened_task task;
        run->lacks_memory |= !task_open(&task, source) ||
                             !reporter_add(run->out, next->report, &task.source, &no_memory);
        task_close(&task);
    } else {
        reporter_write(run->out, &next->text);
    }
    run->is_abandoned = !progress_resume(run->meter) || run->lacks_memory;
}

static void write_waiting_pieces(suite *run)
{
    for (piece **slot = NULL; *(slot = &run->waiting[run->next_to_write % MOST_WAITING]);) {
        write_piece(run, *slot);
        run->waiting_bytes -= (*slot)->bytes;
        free_piece(*slot);
        *slot = NULL;
    }
}

static bool deliver(suite *run, size_t index, piece *next)
{
    assert(index - run->next_to_write < MOST_WAITING && !run->waiting[index % MOST_WAITING]);
    if (index == run->next_to_write) {
        write_piece(run, next);
        write_waiting_pieces(run);
        pthread_cond_broadcast(&run->advanced);
        return true;
    }
    run->waiting[index % MOST_WAITING] = move_piece(next);
    run->waiting_bytes += next->bytes;
    return run->waiting[index % MOST_WAITING] != NULL;
}

static bool is_too_far_ahead(const suite *run)
{
    return run->next_to_take - run->next_to_write >= MOST_WAITING ||
           run->waiting_bytes > MOST_WAITING_BYTES;
}

static bool take_file(suite *run, size_t *index)
{
    size_t count = bundle_input_count(run->files);
    pthread_mutex_lock(&run->lock);
    while (!run->is_abandoned && run->next_to_take < count && is_too_far_ahead(run)) {
        atomic_fetch_add(&run->spare_cores, 1);
        pthread_cond_wait(&run->advanced, &run->lock);
        /* If a search still has the core, this goes below zero until it gives the core back. */
        atomic_fetch_sub(&run->spare_cores, 1);
    }
    bool has_file = !run->is_abandoned && run->next_to_take < count;
    if (has_file)
        *index = run->next_to_take++;
    pthread_mutex_unlock(&run->lock);
    return has_file;
}

static file_report *check_input(suite *run, const bundle_input *input, const opened_task *task)
{
    if (input->problem)
        return checker_refuse(run->check, input->source.name, input->problem);
    header_files headers = {run->load, &run->asked->limits, input, NULL};
    header_files earlier = headers;
    earlier.input = &(bundle_input){task->before.source, NULL, task->before.archive};
    source_finder finders[] = {header_files_finder(&headers), header_files_finder(&earlier)};
    file_report *report =
        checker_run_task(run->check, task, finders, input->may_lack_kernels, &run->spare_cores);
    header_files_release(&headers);
    header_files_release(&earlier);
    return report;
}

/* False if memory is out. */
static bool check_file(suite *run, report_buffers *own, size_t index)
{
    const bundle_input *input = bundle_input_at(run->files, index);
    opened_task task;
    file_report *report = task_open(&task, &input->source) ? check_input(run, input, &task) : NULL;
    bool is_rendered = report && report->result_count > 0 && reporter_is_piecewise(run->out);
    bool ok = report && (!is_rendered || reporter_render(run->out, own, report, &task.source));
    task_close(&task);
    if (!report)
        return false;
    piece next = {own->rendered, is_rendered ? NULL : report, is_rendered ? 0 : REPORT_BYTES};
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        next.bytes += next.text.sizes[i];
    progress_count_file(run->meter);
    pthread_mutex_lock(&run->lock);
    ok = ok && (!is_rendered || reporter_count(run->out, report)) && deliver(run, index, &next);
    pthread_mutex_unlock(&run->lock);
    file_report_destroy(is_rendered ? report : next.report);
    return ok;
}

static void *work(void *context)
{
    suite *run = context;
    report_buffers own = {0};
    bool ok = true;
    for (size_t index = 0; ok && take_file(run, &index);)
        ok = check_file(run, &own, index);
    atomic_fetch_add(&run->spare_cores, 1);
    report_buffers_release(&own);
    if (!ok) {
        pthread_mutex_lock(&run->lock);
        run->is_abandoned = run->lacks_memory = true;
        pthread_cond_broadcast(&run->advanced);
        pthread_mutex_unlock(&run->lock);
    }
    return NULL;
}

/* If the machine refuses some threads, the others do their share. */
static bool work_on_threads(suite *run, pthread_t *threads, size_t count, error_info *err)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    size_t started = 0;
    int failure = 0;
    while (started < count && !failure) {
        failure = pthread_create(&threads[started], &attributes, work, run);
        started += !failure;
    }
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return started > 0 ||
           error_set(err, ERROR_SYSTEM, NO_POS, "cannot start a thread: %s", strerror(failure));
}

bool suite_run(const checker *check, const workload *load, const request *asked, reporter *out,
               int *write_error, error_info *err)
{
    const bundle *files = load->models.files;
    size_t file_count = bundle_input_count(files);
    size_t thread_count = asked->threads < file_count ? asked->threads : file_count;
    out->totals.skipped += bundle_skipped_count(files);
    pthread_t *threads = ARENA_NEW(load->models.mem, pthread_t, thread_count);
    if (!threads)
        return error_no_memory(err);
    suite run = {.check = check,
                 .load = load,
                 .files = files,
                 .asked = asked,
                 .meter = progress_start(file_count, err),
                 .spare_cores = (int)(asked->threads - thread_count),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .advanced = PTHREAD_COND_INITIALIZER,
                 .out = out};
    if (!run.meter)
        return false;
    bool ok = work_on_threads(&run, threads, thread_count, err);
    assert(!ok || run.is_abandoned || run.next_to_write == file_count); /* no file is left out */
    *write_error = progress_stop(run.meter);
    for (size_t i = 0; i < MOST_WAITING; i++)
        free_piece(run.waiting[i]);
    return run.lacks_memory ? error_no_memory(err) : ok;
}
