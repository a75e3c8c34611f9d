rule_files: [../../../../../deploy/alerts.yaml]
evaluation_interval: 5m
tests:
- name: a healthy cluster with a standby is quiet, as are a pause and a partition
  interval: 5m
  input_series:
  - {series: 'tack_leader{instance="a"}', values: 1x300}
  - {series: 'tack_leader{instance="b"}', values: 0x300}
  - {series: 'tack_workload_state{kind="StatefulSet",namespace="n",name="db",state="Ready",reason="PartitionReached"}', values: 1x300}
  - {series: 'tack_rollout_phase{kind="StatefulSet",namespace="n",name="db",phase="Holding"}', values: 1x300}
  - {series: 'tack_rollout_start_time_seconds{kind="StatefulSet",namespace="n",name="db"}', values: 0x300}
  - {series: 'tack_strategy_ready{kind="StatefulSet",namespace="n",name="db",reason="Serving"}', values: 1x300}
  - {series: 'tack_workload_state{kind="StatefulSet",namespace="n",name="web",state="Stalled",reason="Paused"}', values: 1x300}
  - {series: 'tack_workload_unobserved{kind="StatefulSet",namespace="n",name="db"}', values: 0x300}
  - {series: 'tack_plugin_ready{plugin="p",reason="Loaded"}', values: 1x300}
  - {series: 'tack_plugin_memory_peak_bytes{plugin="p"}', values: 10x300}
  - {series: 'tack_plugin_memory_limit_bytes{plugin="p"}', values: 100x300}
  - {series: 'tack_drains_governed{kind="RolloutGroup",namespace="n",name="db"}', values: 1x300}
  - {series: 'tack_drain_pods{kind="RolloutGroup",namespace="n",name="db",count="evictable"}', values: 3x300}
  - {series: 'tack_drain_pods{kind="RolloutGroup",namespace="n",name="db",count="blocked"}', values: 0x300}
  - {series: 'tack_rollout_cause{kind="RolloutGroup",namespace="n",name="db",cause="Judge"}', values: 1x300}
  - {series: 'tack_undos_owed{kind="RolloutGroup",namespace="n",name="db"}', values: 1x300}
  - {series: 'tack_undos_failing{kind="RolloutGroup",namespace="n",name="db"}', values: 0x300}
  promql_expr_test:
  - {expr: ALERTS, eval_time: 25h, exp_samples: []}

- name: lost nodes alert, though the rollout only holds
  interval: 5m
  input_series:
  - {series: 'tack_workload_state{kind="DaemonSet",namespace="n",name="cni",state="Stalled",reason="NodesLost"}', values: 1x3}
  - {series: 'tack_rollout_phase{kind="DaemonSet",namespace="n",name="cni",phase="Holding"}', values: 1x3}
  alert_rule_test:
  - alertname: TackWorkloadStalled
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, kind: DaemonSet, namespace: "n", name: cni, reason: NodesLost}
      exp_annotations: {summary: 'DaemonSet n/cni will not continue by itself: NodesLost.'}

- name: a budget, a drain and an undo alert only once they have lasted
  interval: 5m
  input_series:
  - {series: 'tack_leader{instance="a"}', values: 1x20}
  - {series: 'tack_rollout_cause{kind="RolloutGroup",namespace="n",name="db",cause="DisruptionBudget"}', values: 1x20}
  - {series: 'tack_drain_pods{kind="RolloutGroup",namespace="n",name="db",count="blocked"}', values: 2x20}
  - {series: 'tack_undos_failing{kind="RolloutGroup",namespace="n",name="db"}', values: 1x20}
  - {series: 'tack_drains_governed{kind="RolloutGroup",namespace="n",name="db"}', values: 0x20}
  alert_rule_test:
  - {alertname: TackRolloutHeldByBudget, eval_time: 55m, exp_alerts: []}
  - alertname: TackRolloutHeldByBudget
    eval_time: 1h
    exp_alerts:
    - exp_labels: {severity: warning, kind: RolloutGroup, namespace: "n", name: db}
      exp_annotations: {summary: 'A PodDisruptionBudget has held the rollout of RolloutGroup n/db for an hour. See its Ready condition.'}
  - {alertname: TackDrainBlocked, eval_time: 55m, exp_alerts: []}
  - alertname: TackDrainBlocked
    eval_time: 1h
    exp_alerts:
    - exp_labels: {severity: warning, kind: RolloutGroup, namespace: "n", name: db}
      exp_annotations: {summary: 'Node drains have waited for pods of RolloutGroup n/db for an hour. Ask tack explain why.'}
  - {alertname: TackUndoFailing, eval_time: 5m, exp_alerts: []}
  - alertname: TackUndoFailing
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, kind: RolloutGroup, namespace: "n", name: db}
      exp_annotations: {summary: 'Tack keeps failing to undo an action for RolloutGroup n/db. See tack rollout status.'}
  - {alertname: TackDrainsNotGoverned, eval_time: 10m, exp_alerts: []}
  - alertname: TackDrainsNotGoverned
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, kind: RolloutGroup, namespace: "n", name: db}
      exp_annotations: {summary: 'Tack cannot govern the drains of RolloutGroup n/db. See its DrainsGoverned condition.'}

- name: an outage stops governed drains, though their series have gone with the leader
  interval: 5m
  input_series:
  - {series: 'tack_leader{instance="a"}', values: 1 1 stale}
  - {series: 'tack_drains_governed{kind="RolloutGroup",namespace="n",name="db"}', values: 1 1 stale}
  alert_rule_test:
  - {alertname: TackDownWhileGoverningDrains, eval_time: 5m, exp_alerts: []}
  - alertname: TackDownWhileGoverningDrains
    eval_time: 12h
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: 'No Tack manager is leading, so node drains stop at the workloads whose drains it governs.'}

- name: the other rules fire, and an outage stops no drain that is not governed
  interval: 5m
  input_series:
  - {series: 'tack_leader{instance="b"}', values: 0x300}
  - {series: 'tack_workload_state{kind="StatefulSet",namespace="n",name="db",state="Stalled",reason="Aborted"}', values: 1x300}
  - {series: 'tack_workload_state{kind="StatefulSet",namespace="n",name="web",state="Reconciling",reason="WriteFailed"}', values: 1x300}
  - {series: 'tack_rollout_phase{kind="StatefulSet",namespace="n",name="web",phase="Holding"}', values: 1x300}
  - {series: 'tack_rollout_start_time_seconds{kind="StatefulSet",namespace="n",name="web"}', values: 0x300}
  - {series: 'tack_strategy_ready{kind="StatefulSet",namespace="n",name="web",reason="PluginFailed"}', values: 0x300}
  - {series: 'tack_workload_unobserved{kind="StatefulSet",namespace="n",name="db"}', values: 1x300}
  - {series: 'tack_plugin_ready{plugin="p",reason="DigestMismatch"}', values: 0x300}
  - {series: 'tack_plugin_memory_peak_bytes{plugin="p"}', values: 90x300}
  - {series: 'tack_plugin_memory_limit_bytes{plugin="p"}', values: 100x300}
  promql_expr_test:
  - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
    eval_time: 25h
    exp_samples: [{labels: '{}', value: 8}]
  alert_rule_test:
  - alertname: TackWorkloadStalled
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, kind: StatefulSet, namespace: "n", name: db, reason: Aborted}
      exp_annotations: {summary: 'StatefulSet n/db will not continue by itself: Aborted.'}
  - {alertname: TackRolloutUnfinished, eval_time: 23h, exp_alerts: []}
