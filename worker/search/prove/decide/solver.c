#include "worker/search/prove/decide/solver.h"

#include "common/os/process.h"
#include "worker/search/prove/decide/reply.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_BREAKDOWNS = 3,
    MOST_REPLY_BYTES = 16 << 20,
    QUOTED_BYTES = 160,
    /* What z3's own count leaves out, in units of work. */
    WORK_PER_EXCHANGE = 100,
    BYTES_PER_WORK = 2,
    RESOURCES_PER_WORK = 5,
};

/* An error may have cost a `pop`, so a child that said anything unexpected is never asked again. */
static bool break_down(smt_solver *self, const error_info *err)
{
    char ending[96] = "gave an unexpected reply", said[QUOTED_BYTES + 1];
    int status = sandbox_close(&self->session);
    if (err)
        process_describe_end(status, ending, sizeof ending);
    byte_span reply = bytes_span(&self->reply);
    snprintf(said, sizeof said, "%.*s", (int)wide_min(reply.size, QUOTED_BYTES), reply.data);
    said[strcspn(said, "\n")] = '\0';
    source_make_printable(said);
    if (err && err->code != ERROR_SYSTEM)
        self->failure = *err;
    else if (++self->breakdowns >= MOST_BREAKDOWNS)
        error_set(&self->failure, ERROR_SYSTEM, NO_POS, "%s %s%s%s", self->program.path, ending,
                  *said ? ": " : "", said);
    return false;
}

void solver_begin(smt_solver *self)
{
    self->commands.size = 0;
    if (self->session.child > 0) {
        bytes_add_text(&self->commands, "(pop 1)(push 1)\n");
        return;
    }
    /* The newer arithmetic is slower here, and in z3 4.8 it can run far past the resource limit. */
    const char *arguments[] = {self->program.path, "-in", "-smt2", "smt.arith.solver=2", NULL};
    sandbox_job job = {.arguments = arguments,
                       .libraries = self->program.libraries,
                       .deadline = self->deadline,
                       .memory_mib = self->memory_mib};
    self->resources = 0;
    if (self->failure.code == ERROR_NONE && sandbox_open(&self->session, &job, &self->failure))
        bytes_add_text(&self->commands, "(set-logic QF_UFLIA)(push 1)\n");
}

/* Sends the commands that are waiting, and receives at least a byte more of the reply. */
static bool hear_more(smt_solver *self)
{
    error_info err;
    byte_span unsent = bytes_span(&self->commands);
    if (self->session.child <= 0)
        return false;
    if (self->commands.failed)
        return error_no_memory(&err) || break_down(self, &err);
    for (size_t had = self->reply.size; unsent.size > 0 || self->reply.size == had;) {
        if (!sandbox_exchange(&self->session, &unsent, &self->reply, &err))
            return break_down(self, &err);
        if (self->reply.size > MOST_REPLY_BYTES)
            return break_down(self, NULL);
    }
    self->commands.size = 0;
    return true;
}

/* The limit is lifted after each check, or else it would hold for the commands that follow. */
decision solver_check(smt_solver *self, const char *assumed, uint64_t limit, uint64_t *work)
{
    bytes_add_format(&self->commands,
                     "(set-option :rlimit %" PRIu64 ")(check-sat-assuming (%s))"
                     "(set-option :rlimit 0)(get-info :rlimit)\n",
                     limit * RESOURCES_PER_WORK + 1, assumed ? assumed : "");
    *work += WORK_PER_EXCHANGE + self->commands.size / BYTES_PER_WORK;
    decision answer = DECISION_UNKNOWN;
    uint64_t resources = 0;
    reply_status status = REPLY_UNFINISHED;
    for (self->reply.size = 0; status == REPLY_UNFINISHED && hear_more(self);)
        status = reply_read_check(bytes_span(&self->reply), &answer, &resources);
    if (status == REPLY_WRONG)
        break_down(self, NULL);
    if (status != REPLY_READ)
        return DECISION_UNKNOWN;
    /* Some versions of z3 count in 32 bits. */
    *work += (uint32_t)(resources - self->resources) / RESOURCES_PER_WORK;
    self->resources = resources;
    return answer;
}

bool solver_values(smt_solver *self, const term *names, wide *values, size_t count)
{
    bytes_add_text(&self->commands, "(get-value (");
    for (size_t i = 0; i < count; i++)
        bytes_add_format(&self->commands, " t%" PRIu32, names[i]);
    bytes_add_text(&self->commands, "))\n");
    reply_status status = REPLY_UNFINISHED;
    for (self->reply.size = 0; status == REPLY_UNFINISHED && hear_more(self);)
        status = reply_read_values(bytes_span(&self->reply), names, values, count);
    return status == REPLY_WRONG ? break_down(self, NULL) : status == REPLY_READ;
}

void solver_end(smt_solver *self)
{
    sandbox_close(&self->session);
    bytes_free(&self->commands);
    bytes_free(&self->reply);
}
