apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: eds-plain-git}
spec:
  strategy:
    reconcileFrequency: 10s
    rollingUpdate: {maxParallelPodCreation: 250, maxPodSchedulerFailure: 0, maxUnavailable: 1, slowStartAdditiveIncrease: 5,
      slowStartIntervalDuration: 1m0s}
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: eds-plain-git}
    spec:
      containers:
      - env:
        - name: POD
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        image: app:1
        name: app
        ports:
        - {containerPort: 80, name: http, protocol: TCP}
        readinessProbe:
          httpGet: {port: http}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        volumeMounts:
        - {mountPath: /conf, name: conf}
      - image: side:1
        name: side
        resources: {}
      initContainers:
      - image: init:1
        name: init
        resources: {}
      volumes:
      - configMap: {name: conf}
        name: conf
status: {activeReplicaSet: eds-plain-git-f9qhp, available: 3, current: 3, desired: 3, ignoredUnresponsiveNodes: 0,
  ready: 3, state: Running, upToDate: 3}
---
apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSetReplicaSet
metadata:
  annotations: {extendeddaemonset.datadoghq.com/templatehash: 02a8a21801d4668818edb0c1d0d66fb0}
  generateName: eds-plain-git-
  labels: {extendeddaemonset.datadoghq.com/name: eds-plain-git}
  name: eds-plain-git-f9qhp
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, blockOwnerDeletion: true, controller: true, kind: ExtendedDaemonSet, name: eds-plain-git}
spec:
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: eds-plain-git}
    spec:
      containers:
      - env:
        - name: POD
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        image: app:1
        name: app
        ports:
        - {containerPort: 80, name: http, protocol: TCP}
        readinessProbe:
          httpGet: {port: http}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        volumeMounts:
        - {mountPath: /conf, name: conf}
      - image: side:1
        name: side
        resources: {}
      initContainers:
      - image: init:1
        name: init
        resources: {}
      volumes:
      - configMap: {name: conf}
        name: conf
  templateGeneration: 02a8a21801d4668818edb0c1d0d66fb0
status:
  available: 3
  conditions:
  - {lastTransitionTime: '2026-12-30T02:45:24Z', lastUpdateTime: '2026-12-30T02:45:44Z', message: full sync, status: 'True',
    type: LastFullSync}
  - {lastTransitionTime: '2026-12-30T02:45:34Z', lastUpdateTime: '2026-12-30T02:45:34Z', status: 'True', type: Active}
  - {lastTransitionTime: '2026-12-30T02:45:34Z', lastUpdateTime: '2026-12-30T02:45:34Z', message: pods created,
    status: 'True', type: PodCreation}
  current: 3
  desired: 3
  ignoredUnresponsiveNodes: 0
  ready: 3
  status: active
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: eds-plain-git
  labels: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true'}
  annotations: {extendeddaemonset.datadoghq.com/templatehash: 02a8a21801d4668818edb0c1d0d66fb0}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSet, name: eds-plain-git, controller: true, blockOwnerDeletion: true}
template:
  metadata:
    labels: {app: eds-plain-git}
    annotations: {team: x}
  spec:
    volumes:
    - name: conf
      configMap: {name: conf, defaultMode: 420}
    initContainers:
    - name: init
      image: init:1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      imagePullPolicy: IfNotPresent
    containers:
    - name: app
      image: app:1
      ports:
      - {name: http, containerPort: 80, protocol: TCP}
      env:
      - name: POD
        valueFrom:
          fieldRef: {apiVersion: v1, fieldPath: metadata.name}
      resources:
        requests: {cpu: 100m, memory: 64Mi}
      volumeMounts:
      - {name: conf, mountPath: /conf}
      readinessProbe:
        httpGet: {path: /, port: http, scheme: HTTP}
        timeoutSeconds: 1
        periodSeconds: 10
        successThreshold: 1
        failureThreshold: 3
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      imagePullPolicy: IfNotPresent
    - name: side
      image: side:1
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      imagePullPolicy: IfNotPresent
    restartPolicy: Always
    terminationGracePeriodSeconds: 30
    dnsPolicy: ClusterFirst
    securityContext: {}
    schedulerName: default-scheduler
---
apiVersion: v1
kind: Pod
metadata:
  name: eds-plain-git-f9qhp-25dvh
  generateName: eds-plain-git-f9qhp-
  labels: {app: eds-plain-git, extendeddaemonset.datadoghq.com/name: eds-plain-git, extendeddaemonsetreplicaset.datadoghq.com/name: eds-plain-git-f9qhp}
  annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true', extendeddaemonset.datadoghq.com/templatehash: 02a8a21801d4668818edb0c1d0d66fb0,
    team: x}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSetReplicaSet, name: eds-plain-git-f9qhp, controller: true,
    blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-9ggrc
    projected:
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap:
          name: kube-root-ca.crt
          items:
          - {key: ca.crt, path: ca.crt}
      - downwardAPI:
          items:
          - path: namespace
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
      defaultMode: 420
  initContainers:
  - name: init
    image: init:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-9ggrc, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  containers:
  - name: app
    image: app:1
    ports:
    - {name: http, containerPort: 80, protocol: TCP}
    env:
    - name: POD
      valueFrom:
        fieldRef: {apiVersion: v1, fieldPath: metadata.name}
    resources:
      requests: {cpu: 100m, memory: 64Mi}
    volumeMounts:
    - {name: conf, mountPath: /conf}
    - {name: kube-api-access-9ggrc, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-9ggrc, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0000
  securityContext: {}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values: [node-0000]
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: eds-plain-git-f9qhp-ftvjk
  generateName: eds-plain-git-f9qhp-
  labels: {app: eds-plain-git, extendeddaemonset.datadoghq.com/name: eds-plain-git, extendeddaemonsetreplicaset.datadoghq.com/name: eds-plain-git-f9qhp}
  annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true', extendeddaemonset.datadoghq.com/templatehash: 02a8a21801d4668818edb0c1d0d66fb0,
    team: x}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSetReplicaSet, name: eds-plain-git-f9qhp, controller: true,
    blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-lpd97
    projected:
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap:
          name: kube-root-ca.crt
          items:
          - {key: ca.crt, path: ca.crt}
      - downwardAPI:
          items:
          - path: namespace
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
      defaultMode: 420
  initContainers:
  - name: init
    image: init:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-lpd97, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  containers:
  - name: app
    image: app:1
    ports:
    - {name: http, containerPort: 80, protocol: TCP}
    env:
    - name: POD
      valueFrom:
        fieldRef: {apiVersion: v1, fieldPath: metadata.name}
    resources:
      requests: {cpu: 100m, memory: 64Mi}
    volumeMounts:
    - {name: conf, mountPath: /conf}
    - {name: kube-api-access-lpd97, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-lpd97, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0002
  securityContext: {}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchFields:
          - key: metadata.name
            operator: In
            values: [node-0002]
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
  priority: 0
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
