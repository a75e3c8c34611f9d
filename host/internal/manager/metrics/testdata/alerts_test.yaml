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

- name: each rule fires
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
