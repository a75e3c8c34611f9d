# Three PostgreSQL servers under Patroni, which keeps its state in Kubernetes.
# Only the update strategy is here for Tack's sake. Build the image from the
# Dockerfile, and create the Secret first:
#
#   kubectl create secret generic postgres \
#     --from-literal=superuser="$(openssl rand -hex 16)" --from-literal=replication="$(openssl rand -hex 16)"
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  labels: {app: postgres}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres, cluster-name: postgres}
    spec:
      serviceAccountName: postgres
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: postgres}
      containers:
      - name: postgres
        image: example.com/patroni:v1
        command: [patroni, /etc/patroni/patroni.yaml]
        ports:
        - {name: postgresql, containerPort: 5432}
        - {name: patroni, containerPort: 8008}
        readinessProbe:
          httpGet: {port: patroni, path: /readiness}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 10
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        # The switchover names members by their pods.
        - {name: PATRONI_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: PATRONI_KUBERNETES_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: PATRONI_KUBERNETES_POD_IP, value: $(POD_IP)}
        - {name: PATRONI_RESTAPI_CONNECT_ADDRESS, value: "$(POD_IP):8008"}
        - {name: PATRONI_POSTGRESQL_CONNECT_ADDRESS, value: "$(POD_IP):5432"}
        - {name: PATRONI_SUPERUSER_USERNAME, value: postgres}
        - {name: PATRONI_SUPERUSER_PASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: superuser}}}
        - {name: PATRONI_REPLICATION_USERNAME, value: replication}
        - {name: PATRONI_REPLICATION_PASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: replication}}}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: config, mountPath: /etc/patroni}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: config, configMap: {name: postgres}}
      - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: postgres
data:
  patroni.yaml: |
    scope: postgres
    kubernetes:
      labels: {app: postgres}
      use_endpoints: true
      ports: [{name: postgresql, port: 5432}]
    restapi:
      # Whoever reaches this port can move the leader and change its settings.
      # Admit only the other members and Tack's manager, with a NetworkPolicy.
      listen: 0.0.0.0:8008
    bootstrap:
      dcs:
        # The leader publishes its position once in each loop, and the replicas
        # measure their lag against that.
        loop_wait: 2
        retry_timeout: 20
        ttl: 60
        # Both replicas are synchronous while they run, so either can take over
        # without losing a write.
        synchronous_mode: true
        synchronous_node_count: 2
        postgresql: {use_pg_rewind: true}
      initdb: [data-checksums, {encoding: UTF8}]
    postgresql:
      listen: 0.0.0.0:5432
      data_dir: /data/postgres
      pgpass: /tmp/pgpass
      parameters: {unix_socket_directories: /tmp}
      basebackup: {checkpoint: fast}
      pg_hba:
      - host all all all scram-sha-256
      - host replication replication all scram-sha-256
---
# Clients connect here. Patroni keeps the leader as the only endpoint.
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  ports:
  - {name: postgresql, port: 5432}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: postgres
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: postgres
rules:
- {apiGroups: [""], resources: [endpoints], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
- {apiGroups: [""], resources: [services], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: postgres
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: postgres}
subjects:
- {kind: ServiceAccount, name: postgres}
