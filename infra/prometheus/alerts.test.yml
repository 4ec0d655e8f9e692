# For `promtool test rules`. Each alert is quiet at first, and then fires for the one series that deserves it.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="logicrail", instance="a"}', values: 0x30 }
      - { series: 'up{job="logicrail", instance="b"}', values: 1x30 }
    promql_expr_test:
      - { expr: &LogicrailDown 'ALERTS{alertname="LogicrailDown", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailDown
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailDown", alertstate="firing", severity="critical", job="logicrail", instance="a"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_process_start_time_seconds{instance="a"}', values: 1+1x30 }
      - { series: 'logicrail_process_start_time_seconds{instance="b"}', values: 1x20 2x10 }
    promql_expr_test:
      - { expr: &LogicrailRestarting 'ALERTS{alertname="LogicrailRestarting", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailRestarting
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailRestarting", alertstate="firing", severity="warning", instance="a"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_tasks_total{project="shop", process="order", status="timeout"}', values: 0+10x30 }
      - { series: 'logicrail_tasks_total{project="shop", process="order", status="success"}', values: 0+90x30 }
      - { series: 'logicrail_tasks_total{project="shop", process="mail", status="error"}', values: 0+1x30 }
      - { series: 'logicrail_tasks_total{project="shop", process="mail", status="success"}', values: 0+99x30 }
    promql_expr_test:
      - { expr: &LogicrailTasksFailing 'ALERTS{alertname="LogicrailTasksFailing", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailTasksFailing
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailTasksFailing", alertstate="firing", severity="warning", project="shop", process="order"}'
            value: 1

  - interval: 1m
    input_series:
      - {
          series: 'logicrail_backlog_age_seconds{project="shop", trigger="orders", trigger_type="ApiRoute"}',
          values: 600+60x30,
        }
      - {
          series: 'logicrail_backlog_age_seconds{project="shop", trigger="reminder", trigger_type="Invoke"}',
          values: 600+60x30,
        }
      - {
          series: 'logicrail_backlog_age_seconds{project="shop", trigger="mail", trigger_type="ApiRoute"}',
          values: 5x30,
        }
    promql_expr_test:
      - { expr: &LogicrailBacklogOld 'ALERTS{alertname="LogicrailBacklogOld", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailBacklogOld
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailBacklogOld", alertstate="firing", severity="warning", project="shop", trigger="orders"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_refusals_total{reason="backlog"}', values: 0+600x30 }
      - { series: 'logicrail_refusals_total{reason="journal"}', values: 7x30 }
    promql_expr_test:
      - { expr: &LogicrailRefusingWork 'ALERTS{alertname="LogicrailRefusingWork", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailRefusingWork
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailRefusingWork", alertstate="firing", severity="warning", reason="backlog"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_journal_lag_seconds{shard="0"}', values: 0+60x30 }
      - { series: 'logicrail_journal_lag_seconds{shard="1"}', values: 1x30 }
    promql_expr_test:
      - {
          expr: &LogicrailHistoryBehind 'ALERTS{alertname="LogicrailHistoryBehind", alertstate="firing"}',
          eval_time: 1m,
        }
      - expr: *LogicrailHistoryBehind
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailHistoryBehind", alertstate="firing", severity="critical"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: "logicrail_redis_memory_bytes", values: 5x10 }
    promql_expr_test:
      - { expr: &LogicrailRedisAway 'ALERTS{alertname="LogicrailRedisAway", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailRedisAway
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailRedisAway", alertstate="firing", severity="critical"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: "logicrail_redis_memory_bytes", values: 50x5 90x25 }
      - { series: "logicrail_redis_memory_limit_bytes", values: 100x30 }
    promql_expr_test:
      - {
          expr: &LogicrailRedisNearlyFull 'ALERTS{alertname="LogicrailRedisNearlyFull", alertstate="firing"}',
          eval_time: 1m,
        }
      - expr: *LogicrailRedisNearlyFull
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailRedisNearlyFull", alertstate="firing", severity="critical"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_trigger_healthy{project="shop", trigger="orders"}', values: 0x30 }
      - { series: 'logicrail_trigger_healthy{project="shop", trigger="nightly"}', values: 1x30 }
    promql_expr_test:
      - {
          expr: &LogicrailTriggerUnhealthy 'ALERTS{alertname="LogicrailTriggerUnhealthy", alertstate="firing"}',
          eval_time: 1m,
        }
      - expr: *LogicrailTriggerUnhealthy
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailTriggerUnhealthy", alertstate="firing", severity="warning", project="shop", trigger="orders"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_kafka_lag{project="shop", trigger="orders"}', values: 20000+1000x30 }
      - { series: 'logicrail_kafka_lag{project="shop", trigger="refunds"}', values: 90000-1000x30 }
    promql_expr_test:
      - {
          expr: &LogicrailKafkaLagGrowing 'ALERTS{alertname="LogicrailKafkaLagGrowing", alertstate="firing"}',
          eval_time: 1m,
        }
      - expr: *LogicrailKafkaLagGrowing
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailKafkaLagGrowing", alertstate="firing", severity="warning", project="shop", trigger="orders"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_schedule_delay_seconds{project="shop", trigger="nightly"}', values: 0x10 300x20 }
      - { series: 'logicrail_schedule_delay_seconds{project="shop", trigger="hourly"}', values: 0.2x30 }
    promql_expr_test:
      - { expr: &LogicrailScheduleLate 'ALERTS{alertname="LogicrailScheduleLate", alertstate="firing"}', eval_time: 1m }
      - expr: *LogicrailScheduleLate
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailScheduleLate", alertstate="firing", severity="warning", project="shop", trigger="nightly"}'
            value: 1

  - interval: 1m
    input_series:
      - { series: 'logicrail_redis_replicas{node="a:6379"}', values: 0x10 1x5 0x15 }
      - { series: 'logicrail_redis_replicas{node="b:6379"}', values: 0x10 1x20 }
    promql_expr_test:
      - expr: &LogicrailRedisLostReplica 'ALERTS{alertname="LogicrailRedisLostReplica", alertstate="firing"}'
        eval_time: 9m
      - expr: *LogicrailRedisLostReplica
        eval_time: 30m
        exp_samples:
          - labels: 'ALERTS{alertname="LogicrailRedisLostReplica", alertstate="firing", severity="critical", node="a:6379"}'
            value: 1
