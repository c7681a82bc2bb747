/* Each thread takes the next file, checks it and renders it in memory. The piece is written at once
 * if its turn has come, and otherwise waits for the thread that finishes the file before it.
 * Waiting pieces are bounded in number and size: a thread that would get further ahead sleeps.
 *
 * A thread that sleeps or has no file left adds its core to `spare_cores`, from which the checker
 * takes helpers for a long search, such as the one that everybody is waiting for. */
#include "cli/suite.h"

#include "cli/header_files.h"
#include "cli/progress.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The stack is set because the default follows `ulimit -s`, and the checker's parsers recurse. */
enum { MOST_WAITING = 4096, MOST_WAITING_BYTES = 16 << 20, STACK_BYTES = 16 << 20 };

typedef struct {
    char *texts[CHANNEL_COUNT];
    size_t sizes[CHANNEL_COUNT];
} piece;

/* A thread's memory streams, which write into `rendered`. */
typedef struct {
    FILE *streams[CHANNEL_COUNT];
    piece rendered;
} desk;

typedef struct {
    const checker *check;
    const bundle *files;
    const renderer *render;
    progress *meter;
    atomic_int spare_cores;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t advanced;
    size_t next_to_take, next_to_write;
    piece *waiting[MOST_WAITING]; /* by file index, modulo the length */
    size_t waiting_bytes;
    bool has_written[CHANNEL_COUNT];
    bool is_abandoned, lacks_memory;
    arena *mem;
    suite_tally *tally;
} suite;

static size_t piece_bytes(const piece *text)
{
    size_t bytes = 0;
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        bytes += text->sizes[i];
    return bytes;
}

/* The copy is one allocation. NULL if memory is out. */
static piece *copy_piece(const piece *text)
{
    piece *copy = malloc(sizeof *copy + piece_bytes(text));
    if (!copy)
        return NULL;
    char *next = (char *)(copy + 1);
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        copy->texts[i] = next;
        copy->sizes[i] = text->sizes[i];
        next = mempcpy(next, text->texts[i], text->sizes[i]);
    }
    return copy;
}

static void write_channel(suite *run, const piece *text, size_t channel, FILE *out)
{
    if (text->sizes[channel] == 0)
        return;
    size_t dropped = run->has_written[channel] ? 0 : render_separator_size(run->render);
    run->has_written[channel] = true;
    fwrite(text->texts[channel] + dropped, 1, text->sizes[channel] - dropped, out);
}

static void write_piece(suite *run, const piece *text)
{
    run->next_to_write++;
    if (piece_bytes(text) == 0 || run->is_abandoned)
        return;
    write_channel(run, text, CHANNEL_DEFERRED, run->render->deferred);
    progress_pause(run->meter);
    write_channel(run, text, CHANNEL_REPORT, stdout);
    if (text->sizes[CHANNEL_NOTES]) {
        fflush(stdout); /* under `2>&1`, a note must not land inside a block */
        fwrite(text->texts[CHANNEL_NOTES], 1, text->sizes[CHANNEL_NOTES], stderr);
    }
    if (!progress_resume(run->meter))
        run->is_abandoned = true;
}

static void write_waiting_pieces(suite *run)
{
    for (piece **slot = NULL; *(slot = &run->waiting[run->next_to_write % MOST_WAITING]);) {
        write_piece(run, *slot);
        run->waiting_bytes -= piece_bytes(*slot);
        free(*slot);
        *slot = NULL;
    }
}

static bool deliver(suite *run, size_t index, const piece *text)
{
    if (index == run->next_to_write) {
        write_piece(run, text);
        write_waiting_pieces(run);
        pthread_cond_broadcast(&run->advanced);
        return true;
    }
    run->waiting[index % MOST_WAITING] = copy_piece(text);
    run->waiting_bytes += piece_bytes(text);
    return run->waiting[index % MOST_WAITING] != NULL;
}

static bool add_to_tally(suite *run, const file_report *report)
{
    report_totals_add(&run->tally->totals, report);
    for (size_t i = 0; i < run->render->asked->models.count && i < report->result_count; i++) {
        error_info *kept = &run->tally->model_errors[i];
        if (kept->code != ERROR_NONE || !report_is_model_error(&report->results[i]))
            continue;
        *kept = report->results[i].error;
        kept->at.file = arena_string(run->mem, kept->at.file, strlen(kept->at.file));
        if (!kept->at.file)
            return false;
    }
    return true;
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

static bool render_on_desk(const suite *run, desk *own, const file_report *report, size_t index)
{
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        if (own->rendered.sizes[i] && fseek(own->streams[i], 0, SEEK_SET) != 0)
            return false;
    const source_text *source = &bundle_input_at(run->files, index)->source;
    bool ok = render_file(run->render, own->streams, report, source);
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        ok = ok && fflush(own->streams[i]) == 0 && !ferror(own->streams[i]);
    return ok;
}

/* False if memory is out. */
static bool check_file(suite *run, desk *own, size_t index)
{
    const bundle_input *input = bundle_input_at(run->files, index);
    header_files headers = {run->render->asked, run->files, input, NULL};
    source_finder finder = header_files_finder(&headers);
    checker_input file = {&input->source, &finder, input->may_lack_kernels};
    file_report *report = input->problem
                              ? checker_refuse(run->check, input->source.name, input->problem)
                              : checker_run_input(run->check, &file, &run->spare_cores);
    header_files_release(&headers);
    if (!report)
        return false;
    bool ok = render_on_desk(run, own, report, index);
    progress_count_file(run->meter);
    pthread_mutex_lock(&run->lock);
    ok = ok && add_to_tally(run, report) && deliver(run, index, &own->rendered);
    pthread_mutex_unlock(&run->lock);
    file_report_destroy(report);
    return ok;
}

static void *work(void *context)
{
    suite *run = context;
    desk own = {0};
    bool ok = true;
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        own.streams[i] = open_memstream(&own.rendered.texts[i], &own.rendered.sizes[i]);
        ok = ok && own.streams[i];
    }
    for (size_t index = 0; ok && take_file(run, &index);)
        ok = check_file(run, &own, index);
    atomic_fetch_add(&run->spare_cores, 1);
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        if (own.streams[i])
            fclose(own.streams[i]);
        free(own.rendered.texts[i]);
    }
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

bool suite_run(const checker *check, const bundle *files, const renderer *render, arena *mem,
               suite_tally *tally, error_info *err)
{
    const request *asked = render->asked;
    size_t file_count = bundle_input_count(files);
    size_t thread_count = asked->threads < file_count ? asked->threads : file_count;
    *tally = (suite_tally){.totals.skipped = bundle_skipped_count(files),
                           .model_errors = ARENA_NEW(mem, error_info, asked->models.count)};
    pthread_t *threads = ARENA_NEW(mem, pthread_t, thread_count);
    if (!threads || !tally->model_errors)
        return error_no_memory(err);
    suite run = {.check = check,
                 .files = files,
                 .render = render,
                 .meter = progress_start(file_count, err),
                 .spare_cores = (int)(asked->threads - thread_count),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .advanced = PTHREAD_COND_INITIALIZER,
                 .mem = mem,
                 .tally = tally};
    if (!run.meter)
        return false;
    bool ok = work_on_threads(&run, threads, thread_count, err);
    tally->write_error = progress_stop(run.meter);
    for (size_t i = 0; i < MOST_WAITING; i++)
        free(run.waiting[i]);
    return run.lacks_memory ? error_no_memory(err) : ok;
}
