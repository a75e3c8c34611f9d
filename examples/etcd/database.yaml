# Three members of etcd, whose clients need a certificate. Only the update
# strategy is here for Tack's sake. Build the image from the Dockerfile, and
# create the Secret first. To keep this short, one certificate serves the members
# and their clients, and the members talk to each other without TLS.
#
#   openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=etcd \
#     -addext 'subjectAltName=DNS:*.etcd' -keyout tls.key -out tls.crt
#   kubectl create secret tls etcd --cert=tls.crt --key=tls.key
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: etcd
  labels: {app: etcd}
spec:
  replicas: 3
  serviceName: etcd
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: etcd}
  template:
    metadata:
      labels: {app: etcd}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: etcd}
      containers:
      - name: etcd
        image: example.com/etcd:v1
        command:
        - etcd
        # The switchover finds a member by the name of its pod.
        - --name=$(POD)
        - --data-dir=/data/etcd
        - --initial-cluster=etcd-0=http://etcd-0.etcd:2380,etcd-1=http://etcd-1.etcd:2380,etcd-2=http://etcd-2.etcd:2380
        - --initial-advertise-peer-urls=http://$(POD).etcd:2380
        - --advertise-client-urls=https://$(POD).etcd:2379
        - --listen-peer-urls=http://0.0.0.0:2380
        - --listen-client-urls=https://0.0.0.0:2379
        # This port serves only /health and /metrics, and asks for no certificate.
        - --listen-metrics-urls=http://0.0.0.0:2381
        - --client-cert-auth
        - --trusted-ca-file=/tls/tls.crt
        - --cert-file=/tls/tls.crt
        - --key-file=/tls/tls.key
        # A member that returns must not force an election. This is the default from etcd 3.5.
        - --pre-vote
        ports:
        - {name: client, containerPort: 2379}
        - {name: peer, containerPort: 2380}
        - {name: metrics, containerPort: 2381}
        readinessProbe:
          tcpSocket: {port: metrics}
          periodSeconds: 2
          timeoutSeconds: 5
        env:
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tls, mountPath: /tls}
      volumes:
      - {name: tls, secret: {secretName: etcd}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: etcd
spec:
  clusterIP: None
  # The members must find each other before they are ready.
  publishNotReadyAddresses: true
  selector: {app: etcd}
  ports:
  - {name: client, port: 2379}
  - {name: peer, port: 2380}
  - {name: metrics, port: 2381}
