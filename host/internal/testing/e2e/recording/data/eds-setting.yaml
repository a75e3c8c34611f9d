apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: eds-setting-git}
spec:
  strategy:
    reconcileFrequency: 2s
    rollingUpdate: {maxParallelPodCreation: 250, maxPodSchedulerFailure: 0, maxUnavailable: 1, slowStartAdditiveIncrease: 5,
      slowStartIntervalDuration: 1m0s}
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: eds-setting-git}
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
status: {activeReplicaSet: eds-setting-git-rz6m9, available: 3, current: 3, desired: 3, ignoredUnresponsiveNodes: 0,
  ready: 3, state: Running, upToDate: 3}
---
apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSetReplicaSet
metadata:
  annotations: {extendeddaemonset.datadoghq.com/templatehash: 3524613a6ef7c13444114c2c0b2d8243}
  generateName: eds-setting-git-
  labels: {extendeddaemonset.datadoghq.com/name: eds-setting-git}
  name: eds-setting-git-rz6m9
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, blockOwnerDeletion: true, controller: true, kind: ExtendedDaemonSet, name: eds-setting-git}
spec:
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: eds-setting-git}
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
  templateGeneration: 3524613a6ef7c13444114c2c0b2d8243
status:
  available: 3
  conditions:
  - {lastTransitionTime: '2026-12-30T02:47:33Z', lastUpdateTime: '2026-12-30T02:47:47Z', message: full sync, status: 'True',
    type: LastFullSync}
  - {lastTransitionTime: '2026-12-30T02:47:35Z', lastUpdateTime: '2026-12-30T02:47:35Z', status: 'True', type: Active}
  - {lastTransitionTime: '2026-12-30T02:47:35Z', lastUpdateTime: '2026-12-30T02:47:35Z', message: pods created,
    status: 'True', type: PodCreation}
  current: 3
  desired: 3
  ignoredUnresponsiveNodes: 0
  ready: 3
  status: active
---
apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonsetSetting
metadata: {name: big}
spec:
  containers:
  - name: app
    resources:
      requests: {cpu: '1', memory: 1Gi}
  nodeSelector:
    matchExpressions:
    - key: topology.kubernetes.io/zone
      operator: In
      values: [zone-a, zone-b]
  reference: {kind: ExtendedDaemonset, name: eds-setting-git}
status: {status: valid}
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: eds-setting-git
  labels: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true'}
  annotations: {extendeddaemonset.datadoghq.com/templatehash: 3524613a6ef7c13444114c2c0b2d8243}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSet, name: eds-setting-git, controller: true, blockOwnerDeletion: true}
template:
  metadata:
    labels: {app: eds-setting-git}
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
  name: eds-setting-git-rz6m9-9wg5f
  generateName: eds-setting-git-rz6m9-
  labels: {app: eds-setting-git, extendeddaemonset.datadoghq.com/name: eds-setting-git, extendeddaemonsetreplicaset.datadoghq.com/name: eds-setting-git-rz6m9,
    extendeddaemonsetsetting.datadoghq.com/name: big, extendeddaemonsetsetting.datadoghq.com/namespace: eds-setting-git}
  annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true', extendeddaemonset.datadoghq.com/templatehash: 3524613a6ef7c13444114c2c0b2d8243,
    team: x}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSetReplicaSet, name: eds-setting-git-rz6m9, controller: true,
    blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-cfhkw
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
    - {name: kube-api-access-cfhkw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      requests: {cpu: '1', memory: 1Gi}
    volumeMounts:
    - {name: conf, mountPath: /conf}
    - {name: kube-api-access-cfhkw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-cfhkw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
  name: eds-setting-git-rz6m9-r2v2c
  generateName: eds-setting-git-rz6m9-
  labels: {app: eds-setting-git, extendeddaemonset.datadoghq.com/name: eds-setting-git, extendeddaemonsetreplicaset.datadoghq.com/name: eds-setting-git-rz6m9}
  annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: 'true', extendeddaemonset.datadoghq.com/templatehash: 3524613a6ef7c13444114c2c0b2d8243,
    team: x}
  ownerReferences:
  - {apiVersion: datadoghq.com/v1alpha1, kind: ExtendedDaemonSetReplicaSet, name: eds-setting-git-rz6m9, controller: true,
    blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-cx2jf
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
    - {name: kube-api-access-cx2jf, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-cx2jf, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-cx2jf, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
