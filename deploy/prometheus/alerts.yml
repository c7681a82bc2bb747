# Every server of a database reports the same queue, hence max().
groups:
  - name: phasecheck
    rules:
      - alert: PhasecheckDown
        expr: up{job="phasecheck"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is down, or cannot reach its database."
      - alert: PhasecheckHasNoWorkers
        expr: max(phasecheck_tasks_unfinished) > 0 and max(phasecheck_workers) == 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Tasks are queued, and no worker is connected.
      - alert: PhasecheckIsFailingRequests
        expr: sum(rate(phasecheck_http_responses_total{code="503"}[5m])) > 0.1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Requests get 503. Look at the database and its disk.
      - alert: PhasecheckCannotStoreResults
        expr: sum(rate(phasecheck_database_failures_total[5m])) > 0.1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The database refuses the workers' results. Its disk may be full.
      - alert: PhasecheckIsLosingWorkers
        expr: sum(increase(phasecheck_lapsed_leases_total[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Leases keep running out, so workers are dying or cut off.
      - alert: PhasecheckJobIsOld
        expr: max(phasecheck_oldest_open_job_seconds) > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: A job has been open for over six hours.
      - alert: PhasecheckWorkersDiffer
        expr: max(phasecheck_worker_builds) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Workers run different builds. An upgrade may be unfinished.
