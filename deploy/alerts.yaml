# Alert rules for Prometheus. They expect the metrics' own namespace label, so
# scrape with honor_labels.
groups:
- name: tack
  rules:
  - alert: TackHasNoLeader
    expr: absent(tack_leader == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Tack manager is leading, so lost pods are not replaced.

  - alert: TackWorkloadStalled
    expr: max by (kind, namespace, name, reason) (tack_workload_state{state="Stalled", reason!="Paused"})
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} will not continue by itself: {{ $labels.reason }}.'

  - alert: TackWorkloadUnobserved
    expr: max by (kind, namespace, name) (tack_workload_unobserved) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The manager has not taken up the spec of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}. See its log.

  - alert: TackWritesFailing
    expr: max by (kind, namespace, name) (tack_workload_state{reason="WriteFailed"})
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The API server keeps refusing writes for {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}.

  - alert: TackRolloutUnfinished
    # A rollout that rests at its partition is Ready, and one that is aborted is over.
    expr: |
      time() - max by (kind, namespace, name) (tack_rollout_start_time_seconds) > 24 * 3600
      and on (kind, namespace, name) tack_rollout_phase{phase=~"Progressing|Holding|Paused"} == 1
      unless on (kind, namespace, name) tack_workload_state{state="Ready"}
    for: 5m
    labels: {severity: info}
    annotations:
      summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been rolling for over a day. Ask tack explain why.'

  - alert: TackRolloutHeldByBudget
    expr: max by (kind, namespace, name) (tack_rollout_cause{cause="DisruptionBudget"})
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: A PodDisruptionBudget has held the rollout of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} for an hour. See its Ready condition.

  - alert: TackDrainBlocked
    expr: max by (kind, namespace, name) (tack_drain_pods{count="blocked"}) > 0
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: Node drains have waited for pods of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} for an hour. Ask tack explain why.

  - alert: TackDownWhileGoverningDrains
    # Only a leader reports on workloads, so this goes by the last day's reports.
    expr: absent(tack_leader == 1) and on () max(max_over_time(tack_drains_governed[1d])) == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Tack manager is leading, so node drains stop at the workloads whose drains it governs.

  - alert: TackDrainsNotGoverned
    expr: max by (kind, namespace, name) (tack_drains_governed) == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Tack cannot govern the drains of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}. See its DrainsGoverned condition.

  - alert: TackUndoFailing
    expr: max by (kind, namespace, name) (tack_undos_failing) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Tack keeps failing to undo an action for {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }}. See tack rollout status.

  - alert: TackStrategyFailing
    expr: max by (kind, namespace, name) (tack_strategy_ready) == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A plugin of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is failing. See its StrategyReady condition.

  - alert: TackPluginNotLoading
    expr: max by (plugin) (tack_plugin_ready) == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The version in the spec of Plugin {{ $labels.plugin }} does not load. See its Ready condition.

  - alert: TackPluginNearMemoryLimit
    expr: max by (plugin) (tack_plugin_memory_peak_bytes / tack_plugin_memory_limit_bytes) > 0.8
    for: 5m
    labels: {severity: info}
    annotations:
      summary: Plugin {{ $labels.plugin }} has used over 80% of its memory limit.
