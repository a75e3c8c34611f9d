apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: sts-inplace-git}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: Parallel
  replicas: 3
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: sts-inplace-git}
  serviceName: sts-inplace-git
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: sts-inplace-git}
    spec:
      containers:
      - env:
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        image: app:2
        imagePullPolicy: Always
        name: app
        ports:
        - {containerPort: 80, name: http, protocol: TCP}
        readinessProbe:
          failureThreshold: 3
          httpGet: {path: /, port: http, scheme: HTTP}
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - {mountPath: /conf, name: conf}
      - image: side:1
        imagePullPolicy: Always
        name: side
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - image: init:1
        imagePullPolicy: IfNotPresent
        name: init
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      readinessGates:
      - {conditionType: InPlaceUpdateReady}
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap: {defaultMode: 420, name: conf}
        name: conf
  updateStrategy:
    rollingUpdate:
      inPlaceUpdateStrategy: {gracePeriodSeconds: 1}
      maxUnavailable: 1
      minReadySeconds: 0
      partition: 0
      podUpdatePolicy: InPlaceIfPossible
    type: RollingUpdate
  volumeClaimUpdateStrategy: {}
status: {availableReplicas: 3, collisionCount: 0, currentReplicas: 3, currentRevision: sts-inplace-git-7b75f578b9,
  labelSelector: app=sts-inplace-git, observedGeneration: 2, readyReplicas: 3, replicas: 3, updateRevision: sts-inplace-git-7b75f578b9,
  updatedAvailableReplicas: 3, updatedReadyReplicas: 3, updatedReplicas: 3}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: sts-inplace-git-7b75f578b9
  labels: {app: sts-inplace-git, controller.kubernetes.io/hash: 7b75f578b9}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-inplace-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        creationTimestamp: null
        labels: {app: sts-inplace-git}
      spec:
        containers:
        - env:
          - name: POD
            valueFrom:
              fieldRef: {apiVersion: v1, fieldPath: metadata.name}
          image: app:2
          imagePullPolicy: Always
          name: app
          ports:
          - {containerPort: 80, name: http, protocol: TCP}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /, port: http, scheme: HTTP}
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - {mountPath: /conf, name: conf}
        - image: side:1
          imagePullPolicy: Always
          name: side
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        initContainers:
        - image: init:1
          imagePullPolicy: IfNotPresent
          name: init
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        readinessGates:
        - {conditionType: InPlaceUpdateReady}
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - configMap: {defaultMode: 420, name: conf}
          name: conf
revision: 2
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: sts-inplace-git-d665c5558
  labels: {app: sts-inplace-git, controller.kubernetes.io/hash: d665c5558}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-inplace-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        creationTimestamp: null
        labels: {app: sts-inplace-git}
      spec:
        containers:
        - env:
          - name: POD
            valueFrom:
              fieldRef: {apiVersion: v1, fieldPath: metadata.name}
          image: app:1
          imagePullPolicy: Always
          name: app
          ports:
          - {containerPort: 80, name: http, protocol: TCP}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /, port: http, scheme: HTTP}
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - {mountPath: /conf, name: conf}
        - image: side:1
          imagePullPolicy: Always
          name: side
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        initContainers:
        - image: init:1
          imagePullPolicy: IfNotPresent
          name: init
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        readinessGates:
        - {conditionType: InPlaceUpdateReady}
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - configMap: {defaultMode: 420, name: conf}
          name: conf
revision: 1
---
apiVersion: v1
kind: Pod
metadata:
  name: sts-inplace-git-0
  generateName: sts-inplace-git-
  labels: {app: sts-inplace-git, apps.kubernetes.io/pod-index: '0', controller-revision-hash: sts-inplace-git-7b75f578b9,
    lifecycle.apps.kruise.io/state: Normal, statefulset.kubernetes.io/pod-name: sts-inplace-git-0}
  annotations: {apps.kruise.io/inplace-update-state: '{"revision":"sts-inplace-git-7b75f578b9","updateTimestamp":"2026-12-30T02:43:19Z","lastContainerStatuses":{"app":{"imageID":"sim://sha256:d2bb92ca7c6d792d8403126683c765d9803c413c0d528e8bef979c138e93a0a1"}},"updateImages":true,"containerBatchesRecord":[{"timestamp":"2026-12-30T02:43:20Z","containers":["app"]}]}',
    lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:20Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-inplace-git, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-z6p5m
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
    - {name: kube-api-access-z6p5m, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  containers:
  - name: app
    image: app:2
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
    - {name: kube-api-access-z6p5m, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-z6p5m, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0002
  securityContext: {}
  hostname: sts-inplace-git-0
  subdomain: sts-inplace-git
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: InPlaceUpdateReady}
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: sts-inplace-git-2
  generateName: sts-inplace-git-
  labels: {app: sts-inplace-git, apps.kubernetes.io/pod-index: '2', controller-revision-hash: sts-inplace-git-7b75f578b9,
    lifecycle.apps.kruise.io/state: Normal, statefulset.kubernetes.io/pod-name: sts-inplace-git-2}
  annotations: {apps.kruise.io/inplace-update-state: '{"revision":"sts-inplace-git-7b75f578b9","updateTimestamp":"2026-12-30T02:43:16Z","lastContainerStatuses":{"app":{"imageID":"sim://sha256:d2bb92ca7c6d792d8403126683c765d9803c413c0d528e8bef979c138e93a0a1"}},"updateImages":true,"containerBatchesRecord":[{"timestamp":"2026-12-30T02:43:17Z","containers":["app"]}]}',
    lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:17Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-inplace-git, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-fkgsq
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
    - {name: kube-api-access-fkgsq, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: IfNotPresent
  containers:
  - name: app
    image: app:2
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
    - {name: kube-api-access-fkgsq, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-fkgsq, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0000
  securityContext: {}
  hostname: sts-inplace-git-2
  subdomain: sts-inplace-git
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: InPlaceUpdateReady}
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
