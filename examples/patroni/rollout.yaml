# Rolls the servers of database.yaml: the replicas one at a time, then a
# switchover, then the former leader. docs/databases.md is the guide.
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: patroni
spec:
  source: {bundled: leader-last}
  signals:
  - name: leader
    http: {port: patroni, path: /primary}
  # A synchronous standby has every acknowledged write. /replica would also pass
  # a replica that is not streaming, until it is 1 MB behind.
  - name: caughtUp
    http: {port: patroni, path: "/sync?lag=1MB"}
  actions:
  - name: switchover
    timeout: 1m
    http:
      port: patroni
      method: POST
      path: /switchover
      body: '{"leader": "$pod", "candidate": "$peer"}'
---
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata:
  name: postgres
spec:
  selector:
    matchLabels: {app: postgres}
  plugins:
  - name: patroni
  disruptionPolicy:
    drains: Govern
