groups:
  - name: logicrail
    rules:
      - alert: LogicrailDown
        expr: up{job="logicrail"} == 0 or absent(up{job="logicrail"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A Logicrail process does not answer scrapes"
          action: "Read that process's log, and check that it can reach Redis."

      - alert: LogicrailRestarting
        expr: changes(logicrail_process_start_time_seconds[15m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "A Logicrail process keeps restarting"
          action: "Read the last lines that it logged before each end, and compare its memory with its limit."

      - alert: LogicrailTasksFailing
        expr: |
          sum by (project, process) (rate(logicrail_tasks_total{status=~"error|timeout|crashed"}[10m]))
          / sum by (project, process) (rate(logicrail_tasks_total[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the tasks of {{ $labels.project }}/{{ $labels.process }} fail"
          action: "Find the cause with `logicrail executions list --status error`, deploy a fix, then replay them."

      - alert: LogicrailBacklogOld
        expr: max by (project, trigger) (logicrail_backlog_age_seconds{trigger_type!="Invoke"}) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "An execution of {{ $labels.project }}/{{ $labels.trigger }} has been open for over 15 minutes"
          action: "Check that workers run, and add some or raise the process's `concurrency`. If its tasks are meant to take this long, exclude it here."

      - alert: LogicrailRefusingWork
        expr: sum by (reason) (rate(logicrail_refusals_total[5m])) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Work is being refused ({{ $labels.reason }})"
          action: "Add workers, or raise the limit that the refusals name."

      - alert: LogicrailHistoryBehind
        expr: max(logicrail_journal_lag_seconds) > 60 or absent(logicrail_journal_lag_seconds)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "History is over a minute behind, or is not running"
          action: "Check the history service, ClickHouse and its disk. New work is refused once the journal reaches LOGICRAIL_MAX_JOURNAL."

      - alert: LogicrailRedisAway
        expr: absent(logicrail_redis_memory_bytes)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No control service can read from Redis"
          action: "Check Redis, its disk and its password. Gateways answer 503 meanwhile, and recover by themselves."

      - alert: LogicrailRedisNearlyFull
        expr: max(logicrail_redis_memory_bytes / (logicrail_redis_memory_limit_bytes > 0)) > 0.8
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Redis uses over 80% of its maxmemory"
          action: "Give it more memory, or drain the backlog and the journal. Never let it evict."

      - alert: LogicrailRedisLostReplica
        expr: max by (node) (logicrail_redis_replicas) == 0 and on () max(max_over_time(logicrail_redis_replicas[1d])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The Redis primary {{ $labels.node }} has no replica"
          action: "Start its replica again. Until then, work that it accepts is on its disk alone."

      - alert: LogicrailTriggerUnhealthy
        expr: min by (project, trigger) (logicrail_trigger_healthy) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The trigger {{ $labels.project }}/{{ $labels.trigger }} is not working"
          action: "Read its last error with `logicrail triggers list`, and check its server and credentials."

      - alert: LogicrailKafkaLagGrowing
        expr: |
          sum by (project, trigger) (logicrail_kafka_lag) > 10000
          and sum by (project, trigger) (deriv(logicrail_kafka_lag[10m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.project }}/{{ $labels.trigger }} falls ever further behind its topic"
          action: "Add workers, or loosen its `ordering` if a few keys carry most records."

      - alert: LogicrailScheduleLate
        expr: max by (project, trigger) (logicrail_schedule_delay_seconds) > 60
        labels: { severity: warning }
        annotations:
          summary: "The last tick of {{ $labels.project }}/{{ $labels.trigger }} was over a minute late"
          action: "Check that the triggers service was running, and the machines' clocks."
