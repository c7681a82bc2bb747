#include "worker/daemon/child.h"

#include "common/base/deadline.h"
#include "common/os/confine.h"
#include "common/os/log.h"
#include "common/protocol/task.h"
#include "worker/checker.h"
#include "worker/daemon/answer.h"
#include "worker/daemon/driver_folder.h"
#include "worker/daemon/setup.h"

#include <endian.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A task that takes longer than this may leave much memory behind. */
static const double long_task_seconds = 0.05;

typedef struct {
    FILE *from_worker, *to_worker;
    atomic_int *spare_cores;
    job_setup *setup;
    checker *check; /* NULL if the setup has a problem */
} child;

static bool receive_message(const child *self, byte_buffer *message)
{
    char length[sizeof(uint32_t)];
    if (fread(length, sizeof length, 1, self->from_worker) != 1)
        return false;
    size_t size = bytes_read_u32(length);
    if (!bytes_reserve(message, size))
        return false;
    message->size = size;
    return fread(message->data, 1, size, self->from_worker) == size;
}

/* `frame` starts with room for the length, so that one write wakes the worker once. */
static bool send_frame(const child *self, const byte_buffer *frame)
{
    uint32_t length = htobe32((uint32_t)(frame->size - sizeof length));
    memcpy(frame->data, &length, sizeof length);
    return fwrite(frame->data, frame->size, 1, self->to_worker) == 1;
}

static void drop_setup(child *self)
{
    checker_destroy(self->check);
    setup_destroy(self->setup);
    self->check = NULL;
    self->setup = NULL;
}

/* The last of a name wins, as in a bundle. */
static const source_text *find_file(void *context, const char *name)
{
    const wire_setup *fields = context;
    for (size_t i = fields->files.count; i-- > 0;)
        if (strcmp(fields->files.items[i].name, name) == 0)
            return &fields->files.items[i];
    return NULL;
}

static bool take_setup(child *self, byte_span message)
{
    drop_setup(self);
    job_setup *setup = self->setup = setup_create(message);
    if (setup && setup->problem.code == ERROR_NONE) {
        source_finder finder = {find_file, &setup->fields};
        self->check = checker_create(setup->fields.models.items, setup->fields.models.count,
                                     &setup->options, &finder, &setup->problem);
    }
    return setup != NULL;
}

typedef struct {
    source_headers headers;
    uint32_t archive;
} task_headers;

/* A kernel can include only what came in its job's upload. */
static const source_text *find_header(void *context, const char *name)
{
    const task_headers *own = context;
    return source_find_header(own->headers, own->archive, name);
}

static bool check_task(const child *self, const wire_task *task, byte_buffer *frame,
                       error_info *err)
{
    if (!self->check) {
        *err = self->setup->problem;
        return false;
    }
    double start = deadline_now();
    const wire_setup *job = &self->setup->fields;
    task_headers own = {{job->headers.items, job->headers.count}, task->archive};
    opened_task opened;
    bool ok = task_open(&opened, &task->source);
    task_headers earlier = {own.headers, opened.before.archive};
    source_finder finders[] = {{find_header, &own}, {find_header, &earlier}};
    file_report *report = task->problem.code == ERROR_NONE
                              ? checker_run_task(self->check, &opened, finders,
                                                 task->may_lack_kernels, self->spare_cores)
                              : checker_refuse(self->check, task->source.name, &task->problem);
    ok = ok && report && answer_with_report(frame, task, deadline_now() - start, report);
    file_report_destroy(report);
    task_close(&opened);
    if (!ok)
        return error_set(err, ERROR_MEMORY, NO_POS, "the worker's machine ran out of memory");
    if (frame->size > WIRE_MAX_REPORT_BYTES)
        return error_set(err, ERROR_LIMIT, NO_POS,
                         "the results of this file take more than the service's limit of %d MiB; "
                         "use `phasecheck check` for it",
                         WIRE_MAX_REPORT_BYTES >> 20);
    return true;
}

static bool run_task(const child *self, byte_span message)
{
    wire_task task;
    if (!self->setup || !wire_decode_task(message, &task))
        return false;
    double start = deadline_now();
    error_info failure = {0};
    byte_buffer frame = {0};
    bytes_add_u32(&frame, 0);
    bool ok = check_task(self, &task, &frame, &failure);
    if (!ok) {
        bytes_free(&frame);
        bytes_add_u32(&frame, 0);
        ok = answer_with_failure(&frame, &task, deadline_now() - start, &self->setup->fields,
                                 &failure);
    }
    ok = ok && send_frame(self, &frame);
    bytes_free(&frame);
    if (deadline_now() - start > long_task_seconds)
        malloc_trim(0); /* Freed memory must not count against the next task. */
    return ok;
}

/* When the machine runs short of memory, the kernel should kill a child rather than the worker. */
static void raise_oom_score(void)
{
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

static bool confine(const char *device_folder)
{
    closefrom(CHILD_SHARED_FD);
    arena *mem = arena_create(NULL);
    const char *readable[1 + 2 * CHECKER_COMPILERS + 1] = {"/proc/self"};
    checker_compilers found = mem ? checker_find_compilers(mem) : (checker_compilers){0};
    for (size_t i = 0, count = 1; i < CHECKER_COMPILERS; i++) {
        if (found.programs[i].path) {
            readable[count++] = found.programs[i].path;
            readable[count++] = found.programs[i].libraries;
        }
    }
    bool ok =
        mem && (device_folder ? driver_folder_confine(device_folder) : confine_process(readable));
    if (!ok)
        log_line("cannot confine a task: %m");
    arena_destroy(mem);
    return ok;
}

int child_main(const char *device_folder)
{
    child_shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, CHILD_SHARED_FD, 0);
    child self = {fdopen(CHILD_SOCKET_FD, "r"), fdopen(CHILD_SOCKET_FD, "w")};
    if (shared == MAP_FAILED || !self.from_worker || !self.to_worker) {
        log_line(CHILD_FLAG " is for the worker's own use");
        return 2;
    }
    setvbuf(self.to_worker, NULL, _IONBF, 0);
    self.spare_cores = &shared->spare_cores;
    deadline_leave_out(&shared->suspended_seconds);
    prctl(PR_SET_NAME, "phasecheck-task");
    raise_oom_score();
    bool ok = confine(device_folder);
    byte_buffer message = {0};
    while (ok && receive_message(&self, &message)) {
        byte_span span = bytes_span(&message);
        ok = wire_type_of(span) == WIRE_SETUP ? take_setup(&self, span) : run_task(&self, span);
        bytes_free(&message);
    }
    bytes_free(&message);
    drop_setup(&self);
    if (device_folder) /* Skips the leak check, which would report the driver's memory. */
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
