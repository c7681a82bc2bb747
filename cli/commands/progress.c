#include "cli/commands/progress.h"

#include "cli/commands/console.h"
#include "common/os/process.h"
#include "common/os/wait.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A run that ends within QUIET_TICKS never shows the bar. */
enum { TICKS_PER_SECOND = 10, QUIET_TICKS = 2, BAR_CELLS = 30 };

struct progress {
    pthread_t thread;
    size_t file_count;
    atomic_size_t files_done;
    bool has_bar;

    pthread_mutex_t lock; /* over the standard streams and what follows */
    pthread_cond_t stopping;
    bool is_stopping, is_drawn;
    int write_error;
};

static void erase_bar(progress *meter)
{
    if (meter->is_drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    meter->is_drawn = false;
}

static void draw_bar(progress *meter, long seconds)
{
    size_t done = atomic_load_explicit(&meter->files_done, memory_order_relaxed);
    char bar[BAR_CELLS + 1] = "";
    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', done * BAR_CELLS / meter->file_count);
    char line[128];
    snprintf(line, sizeof line, "%zu/%zu file%s  %ld:%02ld  [%s]", done, meter->file_count,
             terminal_plural(meter->file_count), seconds / 60, seconds % 60, bar);
    /* A line that wrapped could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : (int)sizeof line, line);
    fflush(stderr);
    meter->is_drawn = true;
}

static void flush_output(progress *meter)
{
    if (!meter->write_error)
        meter->write_error = console_flush();
}

static void *tick(void *context)
{
    progress *meter = context;
    pthread_mutex_lock(&meter->lock);
    for (uint64_t ticks = 1; !meter->is_stopping; ticks++) {
        wait_until(&meter->stopping, &meter->lock, process_clock() + 1.0 / TICKS_PER_SECOND);
        flush_output(meter);
        if (meter->has_bar && ticks > QUIET_TICKS)
            draw_bar(meter, (long)(ticks / TICKS_PER_SECOND));
    }
    erase_bar(meter);
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

progress *progress_start(size_t file_count, error_info *err)
{
    progress *meter = malloc(sizeof *meter);
    if (!meter) {
        error_no_memory(err);
        return NULL;
    }
    *meter = (progress){.file_count = file_count,
                        .has_bar = console_is_terminal(stderr),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .stopping = PTHREAD_COND_INITIALIZER};
    int failure = pthread_create(&meter->thread, NULL, tick, meter);
    if (!failure)
        return meter;
    error_set(err, ERROR_SYSTEM, NO_POS, "cannot start a thread: %s", strerror(failure));
    free(meter);
    return NULL;
}

int progress_stop(progress *meter)
{
    pthread_mutex_lock(&meter->lock);
    meter->is_stopping = true;
    pthread_cond_signal(&meter->stopping);
    pthread_mutex_unlock(&meter->lock);
    pthread_join(meter->thread, NULL);
    int write_error = meter->write_error;
    free(meter);
    return write_error;
}

void progress_count_file(progress *meter)
{
    atomic_fetch_add_explicit(&meter->files_done, 1, memory_order_relaxed);
}

void progress_set_count(progress *meter, size_t files_done)
{
    atomic_store_explicit(&meter->files_done, files_done, memory_order_relaxed);
}

void progress_pause(progress *meter)
{
    pthread_mutex_lock(&meter->lock);
    erase_bar(meter);
}

bool progress_resume(progress *meter)
{
    if (ferror(stdout))
        flush_output(meter);
    bool is_writable = !meter->write_error;
    pthread_mutex_unlock(&meter->lock);
    return is_writable;
}
