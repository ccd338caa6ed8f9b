# Example Prometheus rules for Lasthit. docs/guides/monitoring.md says what to do about each alert.
# Every node reports the same figures for a shard, so those are taken with `max by (shard)`.
groups:
  - name: lasthit
    interval: 5s
    rules:
      - alert: LasthitNodeDown
        expr: up{job="lasthit"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: LasthitShardDown
        expr: min by (shard) (lasthit_shard_up) == 0
        for: 10s
        labels: { severity: critical }
        annotations:
          summary: "A node cannot write to MySQL shard {{ $labels.shard }}."

      - alert: LasthitRedisDown
        expr: min(lasthit_redis_up) == 0
        for: 10s
        labels: { severity: critical }
        annotations:
          summary: "A node cannot write to Redis."

      - alert: LasthitShardBehind
        expr: max by (shard) (lasthit_shard_behind) == 1
        labels: { severity: critical }
        annotations:
          summary: "MySQL shard {{ $labels.shard }} went back in time, and is closed until `lasthit recover` has run."

      - alert: LasthitGrantsPending
        expr: max by (shard) (lasthit_oldest_pending_grant_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A battle on shard {{ $labels.shard }} has owed a reward for over a minute."

      - alert: LasthitGrantsFailing
        expr: sum(increase(lasthit_grant_failures_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Grants fail on a shard that answers."

      - alert: LasthitBattlesOverdue
        expr: max by (shard) (lasthit_overdue_battles) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Battles on shard {{ $labels.shard }} are due, and no node takes them."

      - alert: LasthitBattlesParked
        expr: max by (shard) (lasthit_parked_battles) > 0
        labels: { severity: critical }
        annotations:
          summary: "Battles on shard {{ $labels.shard }} are stopped by a fault in their rules."

      - alert: LasthitRulesThrow
        expr: sum(increase(lasthit_rule_faults_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Actions are refused because the rules throw."

      - alert: LasthitWebhooksUnsent
        expr: max by (shard) (lasthit_oldest_unsent_webhook_seconds) > 300
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "An outcome on shard {{ $labels.shard }} has waited over five minutes for its webhook."

      - alert: LasthitJobsFailing
        expr: max by (kind, shard) (lasthit_jobs_failing{kind!="unpark"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Jobs of the kind {{ $labels.kind }} keep failing on shard {{ $labels.shard }}."

      - alert: LasthitNodeFull
        expr: max_over_time(lasthit_node_full[1m]) == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is full, and turns new battles away."

      - alert: LasthitTicksThinned
        expr: lasthit_least_tick_seconds > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} sends fewer ticks, to keep its acks prompt."

      - alert: LasthitSlowAcks
        expr: histogram_quantile(0.99, sum by (le) (rate(lasthit_ack_seconds_bucket[5m]))) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One batch of actions in a hundred waits over 250 ms for its answers."

      - alert: LasthitSlowCommits
        expr: histogram_quantile(0.99, sum by (le, shard) (rate(lasthit_commit_seconds_bucket[5m]))) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One commit in a hundred takes over 100 ms on shard {{ $labels.shard }}."

      - alert: LasthitMutexExpiring
        expr: sum(increase(lasthit_mutex_expiries_total[15m])) > 2
        labels: { severity: warning }
        annotations:
          summary: "Nodes keep stalling past the expiry of a mutex, or Redis keeps losing it."

      - alert: LasthitEventLoopLag
        expr: quantile_over_time(0.5, lasthit_event_loop_lag_seconds[5m]) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is short of CPU."
