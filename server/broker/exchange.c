#include "server/broker/exchange.h"

#include "server/store/reports.h"
#include "server/store/wholes.h"

static bool take_reports(const queue_access *queue, const wire_sync *sync, wire_leases *forget,
                         error_info *err)
{
    LIST(wire_report) reports = {0};
    for (size_t i = 0; i < sync->reports.count; i++) {
        wire_part part;
        wire_report report;
        if (wire_decode_part(sync->reports.items[i], &part)) {
            if (!wholes_receive(queue->db, &part, err))
                return false;
        } else if (!wire_decode_report(sync->reports.items[i], queue->mem, &report)) {
            return error_set(err, ERROR_SYNTAX, NO_POS, "a report is malformed");
        } else if (!LIST_ADD(queue->mem, reports, report) ||
                   !LIST_ADD(queue->mem, *forget, report.lease)) {
            return error_no_memory(err);
        }
    }
    return reports_store(queue->db, reports.items, reports.count, sync, queue->mem, err);
}

static bool knows_job(const wire_sync *sync, uint64_t job)
{
    for (size_t i = 0; i < sync->known_jobs.count; i++)
        if (sync->known_jobs.items[i] == job)
            return true;
    return false;
}

bool exchange_run(scheduler *shares, const queue_access *queue, const wire_sync *sync,
                  bool may_preempt, wire_reply *reply, error_info *err)
{
    *reply = (wire_reply){.sequence = sync->sequence};
    uint64_t job = 0;
    return queue_renew(queue, &sync->held, &reply->forget, err) &&
           take_reports(queue, sync, &reply->forget, err) &&
           queue_release(queue, &sync->released, err) &&
           scheduler_assign(shares, queue, sync, may_preempt, &job, reply, err) &&
           (reply->tasks.count == 0 || knows_job(sync, job) ||
            queue_load_setup(queue, job, &reply->setup, err));
}
