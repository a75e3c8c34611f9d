image:
  # Where "make image PUSH=..." put the image. Required.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # "sha256:...". It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in Tack's namespace.
  pullSecrets: []

# The manager gets the rights of these controllers only. Leave out ds beside
# OpenYurt, which acts on the same annotations.
controllers: [ud, asts, clone, rg, eds, ds, crr]

# Manage workloads, and have rights to them, only in these namespaces. They must
# exist. Empty means all.
namespaces: []

# A Plugin object for each plugin in the image. Set one to false to leave it
# out. In place of true, give more of its spec: limits, signals and actions.
plugins:
  container-order: true
  leader-last: true
  least-busy: true
  maintenance-window: true
  metric-gate: true
  rules: true
  spot-ratio: true
  waves: true
  weighted: true
  zone-by-zone: true

# Refuse to install or upgrade while the cluster's CRDs differ from the chart's,
# as Helm never updates them.
checkCRDs: true

log:
  level: info
  format: text

manager:
  replicas: 2
  # The CIDRs of the pods that Plugins' signals and actions may send HTTP requests
  # to, such as [10.244.0.0/16]. Empty means any address but loopback, link-local
  # and those of pods with hostNetwork.
  podNetwork: []
  # Public keys as PEM, by name: --set-file manager.pluginKeys.release=cosign.pub.
  # With any, a module from ConfigMaps or a registry needs a signature by one.
  pluginKeys: {}
  # More flags, such as --prometheus-url=http://prometheus.monitoring:9090.
  args: []
  # The request holds a manager of 76Mi with eight Go plugins in use, at 20Mi each, or
  # one that rolls a daemon on 5,000 nodes. Raise it for more.
  # The limit holds the sandbox at its worst with default Plugin limits: sixteen
  # calls of 128Mi, 256Mi of idle instances and one module compiling. There is no
  # CPU limit, as a plugin's deadline goes by the wall clock.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 3Gi}
  securityContext:
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  env: []
  volumes: []
  volumeMounts: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# Only ContainerRecreateRequests need the agent. It runs on every node with the
# container runtime's socket, which is as good as root there.
agent:
  enabled: false
  # The runtime's socket on the nodes. If this is empty, each agent looks in its
  # node's /run for those of containerd, CRI-O, k3s and k0s. MicroK8s needs
  # /var/snap/microk8s/common/run/containerd.sock.
  criSocket: ""
  # Send HTTP preStop hooks from the node's address, as the kubelet does, so that
  # no NetworkPolicy blocks them.
  hostNetwork: true
  # For the probes. With hostNetwork it must be free on every node.
  healthPort: 19782
  args: []
  # At rest the agent holds 20Mi to 25Mi, more than half of it code.
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}
  securityContext:
    # The socket belongs to root.
    runAsUser: 0
    # SELinux keeps a container of the usual type from the socket.
    seLinuxOptions: {type: spc_t}
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  env: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{operator: Exists}]
  affinity: {}
