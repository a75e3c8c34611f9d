apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: sts-claims-git}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: OrderedReady
  replicas: 3
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: sts-claims-git}
  serviceName: sts-claims-git
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: sts-claims-git}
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
        - {mountPath: /data, name: data}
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
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap: {defaultMode: 420, name: conf}
        name: conf
  updateStrategy:
    rollingUpdate: {maxUnavailable: 1, minReadySeconds: 0, partition: 0, podUpdatePolicy: ReCreate}
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata: {creationTimestamp: null, name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
      storageClassName: sim
    status: {phase: Pending}
  volumeClaimUpdateStrategy: {}
status:
  availableReplicas: 3
  collisionCount: 0
  currentReplicas: 3
  currentRevision: sts-claims-git-79f4b9ff5b
  labelSelector: app=sts-claims-git
  observedGeneration: 1
  readyReplicas: 3
  replicas: 3
  updateRevision: sts-claims-git-79f4b9ff5b
  updatedAvailableReplicas: 3
  updatedReadyReplicas: 3
  updatedReplicas: 3
  volumeClaims:
  - {compatibleReadyReplicas: 3, compatibleReplicas: 3, volumeClaimName: data}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: sts-claims-git-79f4b9ff5b
  labels: {app: sts-claims-git, controller.kubernetes.io/hash: 79f4b9ff5b}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-claims-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        creationTimestamp: null
        labels: {app: sts-claims-git}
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
          - {mountPath: /data, name: data}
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
  name: sts-claims-git-0
  generateName: sts-claims-git-
  labels: {app: sts-claims-git, apps.kubernetes.io/pod-index: '0', controller-revision-hash: sts-claims-git-79f4b9ff5b,
    lifecycle.apps.kruise.io/state: Normal, statefulset.kubernetes.io/pod-name: sts-claims-git-0}
  annotations: {lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:53Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-claims-git, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-sts-claims-git-0}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-l7kh9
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
    - {name: kube-api-access-l7kh9, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: data, mountPath: /data}
    - {name: kube-api-access-l7kh9, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-l7kh9, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
  hostname: sts-claims-git-0
  subdomain: sts-claims-git
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: sts-claims-git-2
  generateName: sts-claims-git-
  labels: {app: sts-claims-git, apps.kubernetes.io/pod-index: '2', controller-revision-hash: sts-claims-git-79f4b9ff5b,
    lifecycle.apps.kruise.io/state: Normal, statefulset.kubernetes.io/pod-name: sts-claims-git-2}
  annotations: {lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:54Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: sts-claims-git, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-sts-claims-git-2}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-bfckw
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
    - {name: kube-api-access-bfckw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: data, mountPath: /data}
    - {name: kube-api-access-bfckw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-bfckw, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
  hostname: sts-claims-git-2
  subdomain: sts-claims-git
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
