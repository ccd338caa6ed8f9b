# For `promtool test rules`. Writes stop at 10 s, and a node takes up to 5 s to see it.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 5s
tests:
  - interval: 5s
    input_series:
      - { series: 'lasthit_shard_up{shard="0"}', values: 1x8 }
      - { series: 'lasthit_shard_up{shard="1"}', values: 1x3 0x4 }
      - { series: lasthit_redis_up, values: 1x3 0x4 }
    alert_rule_test:
      - { alertname: LasthitShardDown, eval_time: 25s, exp_alerts: [] }
      - alertname: LasthitShardDown
        eval_time: 35s
        exp_alerts:
          - exp_labels: { severity: critical, shard: "1" }
            exp_annotations: { summary: A node cannot write to MySQL shard 1. }
      - alertname: LasthitRedisDown
        eval_time: 35s
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: A node cannot write to Redis. }
  - interval: 5s
    input_series:
      - { series: 'lasthit_shard_behind{shard="0", instance="a"}', values: 0 0 }
      - { series: 'lasthit_shard_behind{shard="1", instance="a"}', values: 0 0 }
      - { series: 'lasthit_shard_behind{shard="1", instance="b"}', values: 0 1 }
    alert_rule_test:
      - { alertname: LasthitShardBehind, eval_time: 0s, exp_alerts: [] }
      - alertname: LasthitShardBehind
        eval_time: 5s
        exp_alerts:
          - exp_labels: { severity: critical, shard: "1" }
            exp_annotations:
              summary: "MySQL shard 1 went back in time, and is closed until `lasthit recover` has run."
  - interval: 5s
    input_series:
      - { series: 'lasthit_node_full{instance="a"}', values: 0 0 1 0 0 }
    alert_rule_test:
      - { alertname: LasthitNodeFull, eval_time: 5s, exp_alerts: [] }
      - alertname: LasthitNodeFull
        eval_time: 20s
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: "a is full, and turns new battles away." }
