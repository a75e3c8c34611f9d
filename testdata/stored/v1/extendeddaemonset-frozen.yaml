image: v2
sequel:
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rollout-frozen: "false"
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rollout-frozen: "true"
    creationTimestamp: "2026-12-30T04:59:04Z"
    generation: 3
    name: agent
    namespace: test-4xqzn
    resourceVersion: "836"
    uid: 93ffdb35-9094-4ec3-b021-d8e22ada317e
  spec:
    strategy:
      rollingUpdate:
        slowStartAdditiveIncrease: 100%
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
  status:
    activeReplicaSet: agent-7a009360
    available: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      message: annotation extendeddaemonset.datadoghq.com/rollout-frozen is true
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      message: annotation extendeddaemonset.datadoghq.com/rollout-frozen is true
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    current: 4
    desired: 4
    ignoredUnresponsiveNodes: 0
    observedGeneration: 3
    ready: 4
    rollout:
      phase: Paused
      reason: annotation extendeddaemonset.datadoghq.com/rollout-frozen is true
      revision: agent-7a009360
      stableRevision: agent-bd1263ab
      started: "2026-12-30T04:59:04Z"
    state: Rollout frozen
    upToDate: 2
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:04Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-7a009360
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 93ffdb35-9094-4ec3-b021-d8e22ada317e
    resourceVersion: "834"
    uid: a0812d80-2990-4ca4-aedd-137703b3d10e
  spec:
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
    templateGeneration: 9484a2907c4284788419d66e742db909
  status:
    available: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "False"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodDeletion
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodCreation
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: RolloutFrozen
    current: 2
    desired: 4
    ignoredUnresponsiveNodes: 0
    ready: 2
    status: active
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:04Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-bd1263ab
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 93ffdb35-9094-4ec3-b021-d8e22ada317e
    resourceVersion: "821"
    uid: 60164052-daab-43b0-8455-cb2cda75e026
  spec:
    template:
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
    templateGeneration: b42cc285a9bf1c738f01872909042a96
  status:
    available: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "False"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:04Z"
      lastUpdateTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodCreation
    current: 2
    desired: 0
    ignoredUnresponsiveNodes: 0
    ready: 2
    status: unknown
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
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:04Z"
    generateName: agent-7a009360-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-7a009360
      serving: "true"
    name: agent-7a009360-c4fps
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-7a009360
      uid: a0812d80-2990-4ca4-aedd-137703b3d10e
    resourceVersion: "826"
    uid: 174118f3-a85b-4d15-b9b5-fca393056fc9
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n1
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
        name: kube-api-access-qdwkn
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-qdwkn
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
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://add3b32f0c861428d9b4c8a14b2cb8296387ef2099935d1da6c1c80c3e9ecfa4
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
          startedAt: "2026-12-30T04:59:04Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.33
    podIPs:
    - ip: 10.128.0.33
    qosClass: Burstable
    startTime: "2026-12-30T04:59:04Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:04Z"
    generateName: agent-7a009360-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-7a009360
      serving: "true"
    name: agent-7a009360-fjnj9
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-7a009360
      uid: a0812d80-2990-4ca4-aedd-137703b3d10e
    resourceVersion: "813"
    uid: 9fe24649-f197-4a60-9fb7-ebcac3f8619b
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n0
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
        name: kube-api-access-lhbkk
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-lhbkk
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
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://91c802d5c207d2948244ba4b70240c15745112c36d2747080536f607848e882f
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
          startedAt: "2026-12-30T04:59:04Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.31
    podIPs:
    - ip: 10.128.0.31
    qosClass: Burstable
    startTime: "2026-12-30T04:59:04Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:04Z"
    generateName: agent-bd1263ab-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-bd1263ab
      serving: "true"
    name: agent-bd1263ab-hr2gk
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-bd1263ab
      uid: 60164052-daab-43b0-8455-cb2cda75e026
    resourceVersion: "790"
    uid: 73763f5b-3b74-4ab7-b68f-bfed2c613bed
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n2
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
        name: kube-api-access-qwrwt
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-qwrwt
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
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://13a14e68c9a37def29561e351f38d0af2574ee980610fae5162e0e2eccbc87db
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
          startedAt: "2026-12-30T04:59:04Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.32
    podIPs:
    - ip: 10.128.0.32
    qosClass: Burstable
    startTime: "2026-12-30T04:59:04Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:04Z"
    generateName: agent-bd1263ab-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-bd1263ab
      serving: "true"
    name: agent-bd1263ab-q6w2j
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-bd1263ab
      uid: 60164052-daab-43b0-8455-cb2cda75e026
    resourceVersion: "791"
    uid: 5e158563-d3bf-424a-999e-82dcbf6dcdbc
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n3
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
        name: kube-api-access-j6smq
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n3
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-j6smq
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
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:04Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://9b2fc5de2fb56dd9e82eca9bedde02e28048095f4bd8a1390e3d2f1325eb7a91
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
          startedAt: "2026-12-30T04:59:04Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.34
    podIPs:
    - ip: 10.128.0.34
    qosClass: Burstable
    startTime: "2026-12-30T04:59:04Z"
- apiVersion: v1
  kind: PodTemplate
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rollout-frozen: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:04Z"
    generation: 2
    labels:
      apps.tack.dev/managed: "true"
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
    name: agent
    namespace: test-4xqzn
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 93ffdb35-9094-4ec3-b021-d8e22ada317e
    resourceVersion: "833"
    uid: d3b788c8-71b3-482a-9818-eb6953d1a6ae
  template:
    metadata:
      labels:
        app: app
        serving: "true"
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
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
story: A switch freezes the rollout halfway.
time: "2026-12-30T04:59:05Z"
