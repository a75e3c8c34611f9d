image: v2
sequel:
  spec:
    updateStrategy:
      rollingUpdate:
        paused: false
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: StatefulSet
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    generation: 3
    name: db
    namespace: test-x4b4z
    resourceVersion: "292"
    uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
  spec:
    podManagementPolicy: Parallel
    replicas: 4
    selector:
      matchLabels:
        app: app
    template:
      metadata:
        labels:
          app: app
          serving: "true"
      spec:
        containers:
        - image: v2
          name: app
          resources:
            requests:
              cpu: 100m
        nodeName: n0
    updateStrategy:
      rollingUpdate:
        partition: 0
        paused: true
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
  status:
    availableReplicas: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:53Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:58:54Z"
      message: spec.updateStrategy.rollingUpdate.paused is true
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:58:54Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:58:54Z"
      message: spec.updateStrategy.rollingUpdate.paused is true
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    currentReplicas: 2
    currentRevision: db-82bbe78b9c
    labelSelector: app=app
    observedGeneration: 3
    readyReplicas: 4
    replicas: 4
    rollout:
      members:
        db-82bbe78b9c:
        - 0-1
        db-cbc6ec3b36:
        - 2-3
      phase: Paused
      reason: spec.updateStrategy.rollingUpdate.paused is true
      revision: db-cbc6ec3b36
      stableRevision: db-82bbe78b9c
      started: "2026-12-30T04:58:54Z"
    updateRevision: db-cbc6ec3b36
    updatedAvailableReplicas: 2
    updatedReadyReplicas: 2
    updatedReplicas: 2
    volumeClaims:
    - compatibleReadyReplicas: 0
      compatibleReplicas: 4
      volumeClaimName: data
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: app
            serving: "true"
        spec:
          containers:
          - image: v1
            name: app
            resources:
              requests:
                cpu: 100m
          nodeName: n0
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
      serving: "true"
    name: db-82bbe78b9c
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "241"
    uid: aec5f279-a230-4b53-8733-ec8a838077bf
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: app
            serving: "true"
        spec:
          containers:
          - image: v2
            name: app
            resources:
              requests:
                cpu: 100m
          nodeName: n0
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:54Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
      serving: "true"
    name: db-cbc6ec3b36
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "269"
    uid: fa5c4aed-ee88-47be-b721-0227e9530e3b
  revision: 2
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n0
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n0
    resourceVersion: "233"
    uid: b6f4b817-92cb-4bf2-8e6d-7093ce5ab299
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n1
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n1
    resourceVersion: "234"
    uid: d0ca1cf2-41be-4b2d-97cf-d01186da905d
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n2
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n2
    resourceVersion: "232"
    uid: d7e1d3a9-88e9-4b5c-bed4-c9b621ef0c8b
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n3
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n3
    resourceVersion: "231"
    uid: a07d549a-3c8e-4db7-a43b-fc3a73e4143e
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-0
    namespace: test-x4b4z
    resourceVersion: "243"
    uid: 2032007c-39ca-4ddf-89d5-6cd4933cccf4
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-1
    namespace: test-x4b4z
    resourceVersion: "248"
    uid: 483a5bcc-e6be-478d-b979-f1bb8bfaf337
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-2
    namespace: test-x4b4z
    resourceVersion: "246"
    uid: 61359ddd-8267-47a6-a665-5afd8c904817
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:53Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-3
    namespace: test-x4b4z
    resourceVersion: "252"
    uid: a43b1882-5b70-499a-b72b-62572fe46461
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: apps.tack.dev/v1alpha1
  kind: Plugin
  metadata:
    creationTimestamp: "2026-12-30T04:58:49Z"
    generation: 1
    name: waves
    resourceVersion: "239"
    uid: 4b863eb2-0439-4324-8412-56907b3477cf
  spec:
    limits:
      timeout: 10s
    source:
      bundled: waves
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:53Z"
      message: Module 9605f0bd5234 is serving.
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    hooks:
    - judge
    limits:
      timeout: 10s
    observedGeneration: 1
    sha256: 9605f0bd5234a491ef4ac894c248541a534bd5006006fab05275d82916a4396c
    source:
      bundled: waves
    version: 1.0.0
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:53Z"
    creationTimestamp: "2026-12-30T04:58:53Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "0"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-82bbe78b9c
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "264"
    uid: 35733d6f-68b1-4d44-a20a-a23ec2abf510
  spec:
    containers:
    - image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-b2bfc
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-0
    - name: kube-api-access-b2bfc
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: KruisePodReady
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://1754575af9cfc3662dd854760b474757414635210510402fff827690d6da91b3
      image: v1
      imageID: sha256:3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:53Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.5
    podIPs:
    - ip: 10.128.0.5
    qosClass: Burstable
    startTime: "2026-12-30T04:58:53Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:53Z"
    creationTimestamp: "2026-12-30T04:58:53Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "1"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-82bbe78b9c
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "263"
    uid: b6bb1727-fb68-4c7e-9862-9a7661a38a9c
  spec:
    containers:
    - image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-8mfg2
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-1
    - name: kube-api-access-8mfg2
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:53Z"
      status: "True"
      type: Ready
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://27cbd4a3a010110e00be5ef045b4217a45da21b1c6b3b1184948f0ae011135a7
      image: v1
      imageID: sha256:3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:53Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
    qosClass: Burstable
    startTime: "2026-12-30T04:58:53Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:54Z"
    creationTimestamp: "2026-12-30T04:58:54Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "2"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-cbc6ec3b36
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-2
    name: db-2
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "288"
    uid: 5f2bf285-ceaf-4376-88f7-80491a28ed77
  spec:
    containers:
    - image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-wsqwr
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-2
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-2
    - name: kube-api-access-wsqwr
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: KruisePodReady
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://200c35da01fdfc9dc5c245ef16299e955da5f6face9e559c262fcca6005da91a
      image: v2
      imageID: sha256:fb04dcb6970e4c3d1873de51fd5a50d7bb46b3383113602665c350ec40b5f990
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:54Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.8
    podIPs:
    - ip: 10.128.0.8
    qosClass: Burstable
    startTime: "2026-12-30T04:58:54Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:54Z"
    creationTimestamp: "2026-12-30T04:58:54Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "3"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-cbc6ec3b36
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-3
    name: db-3
    namespace: test-x4b4z
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 3205eaf8-d9c8-41b6-80ef-51240c3b6930
    resourceVersion: "280"
    uid: 2121ad45-c401-4a88-87dd-7e33a282cc82
  spec:
    containers:
    - image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-lmfb4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-3
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-3
    - name: kube-api-access-lmfb4
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:54Z"
      status: "True"
      type: Ready
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://bc3afb220d17cc69351d09590b8b93d9ff0a1da50598bc7ea1bfcb6f09b81b93
      image: v2
      imageID: sha256:fb04dcb6970e4c3d1873de51fd5a50d7bb46b3383113602665c350ec40b5f990
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:54Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.6
    podIPs:
    - ip: 10.128.0.6
    qosClass: Burstable
    startTime: "2026-12-30T04:58:54Z"
story: Only its spec keeps the rollout from going on.
time: "2026-12-30T04:58:54Z"
