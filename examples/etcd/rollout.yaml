# Rolls the members of database.yaml: the followers one at a time, then
# move-leader, then the former leader. docs/databases.md is the guide.
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: etcd
spec:
  source: {bundled: leader-last}
  signals:
  # Prometheus must scrape the port "metrics", and add the labels namespace and pod.
  - {name: leader, query: 'etcd_server_is_leader{namespace="$namespace"}', by: pod}
  # A member passes this check only if it can serve a linearizable read.
  - {name: caughtUp, http: {port: metrics, path: /health}}
  actions:
  - name: switchover
    timeout: 2m
    job:
      spec:
        securityContext: {runAsUser: 999}
        containers:
        - name: move-leader
          image: example.com/etcd:v1
          command: [sh, -ec]
          args:
          - |
            ctl="etcdctl --endpoints=https://$TACK_POD.etcd:2379 --cacert=/tls/tls.crt --cert=/tls/tls.crt --key=/tls/tls.key"
            $ctl move-leader "$($ctl member list | grep -F ", $TACK_PEER," | cut -d, -f1)"
          volumeMounts: [{name: tls, mountPath: /tls}]
        volumes: [{name: tls, secret: {secretName: etcd}}]
---
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata:
  name: etcd
spec:
  selector:
    matchLabels: {app: etcd}
  plugins:
  - name: etcd
  disruptionPolicy:
    drains: Govern
