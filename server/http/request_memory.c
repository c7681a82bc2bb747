/* A request's claims on the server's memory. */
#include "server/http/request.h"

#include "common/os/process.h"

#include <malloc.h>

/* Less than the 900 s that `phasecheck submit` waits for an upload or a page. */
static const double patience_seconds = 600;

typedef struct {
    request *call;
    double since; /* 0 until connection_limits lets it wait */
} turn;

static bool may_wait(void *context)
{
    turn *self = context;
    request_return_db(self->call);
    if (self->since == 0 && connection_limits_begin_wait(self->call->context->limiter))
        self->since = process_clock();
    return self->since > 0 && process_clock() - self->since < patience_seconds &&
           !request_client_left(self->call);
}

static bool take(request *call, memory_claim *claim, error_info *err)
{
    turn self = {call};
    bool ok = admission_take(call->context->memory, claim, may_wait, &self);
    if (self.since > 0) {
        connection_limits_end_wait(call->context->limiter);
        call->waited += process_clock() - self.since;
    }
    return ok || error_set(err, ERROR_MEMORY, NO_POS,
                           "other requests hold the memory that this one needs; try again, or "
                           "raise the server's setting request-memory-mib");
}

/* malloc would keep what a large step freed, for a thread that may never need it again. */
static void give(const request *call, memory_claim *claim)
{
    if (claim->bytes > MEDIUM_CLAIM_BYTES)
        malloc_trim(0);
    admission_give(call->context->memory, claim);
}

bool request_claim(request *call, size_t bytes, error_info *err)
{
    give(call, &call->step_memory);
    call->step_memory = (memory_claim){admission_share_for(bytes), bytes};
    return take(call, &call->step_memory, err);
}

bool request_claim_with_db(request *call, size_t bytes, error_info *err)
{
    return request_claim(call, bytes, err) && request_db(call, err);
}

bool request_claim_for_job(request *call, size_t bytes, error_info *err)
{
    enum { UNCOUNTED_BYTES = 32 << 10 };
    request_release(call);
    call->job_memory = (memory_claim){SHARE_WHOLE_JOB, bytes > UNCOUNTED_BYTES ? bytes : 0};
    return call->job_memory.bytes == 0 || take(call, &call->job_memory, err);
}

void request_release(request *call)
{
    give(call, &call->step_memory);
    give(call, &call->job_memory);
}
