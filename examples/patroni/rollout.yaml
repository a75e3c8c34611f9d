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
  - name: caughtUp
    http: {port: patroni, path: "/replica?lag=1MB"}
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
