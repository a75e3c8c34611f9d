# A pod template with every field that kustomize rewrites.
metadata:
  labels: {app: db}
spec:
  serviceAccountName: account
  priorityClassName: urgent
  imagePullSecrets: [{name: secret}]
  initContainers:
  - name: setup
    image: db:v1
    envFrom: [{configMapRef: {name: config}}, {secretRef: {name: secret}}]
    env:
    - {name: A, valueFrom: {configMapKeyRef: {name: config, key: a}}}
    - {name: B, valueFrom: {secretKeyRef: {name: secret, key: a}}}
  containers:
  - name: db
    image: db:v1
    ports: [{containerPort: 5432}, {containerPort: 53, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /config}]
    envFrom: [{configMapRef: {name: config}}, {secretRef: {name: secret}}]
    env:
    - {name: A, valueFrom: {configMapKeyRef: {name: config, key: a}}}
    - {name: B, valueFrom: {secretKeyRef: {name: secret, key: a}}}
  - {name: sidecar, image: "proxy:v1"}
  volumes:
  - {name: config, configMap: {name: config}}
  - {name: secret, secret: {secretName: secret}}
  - {name: both, projected: {sources: [{configMap: {name: config}}, {secret: {name: secret}}]}}
  - {name: shared, persistentVolumeClaim: {claimName: shared}}
  topologySpreadConstraints:
  - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a, labelSelector: {matchLabels: {app: db}}}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: b, labelSelector: {matchLabels: {app: db}}}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: c, labelSelector: {matchLabels: {app: db}}}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: d, labelSelector: {matchLabels: {app: db}}}}
