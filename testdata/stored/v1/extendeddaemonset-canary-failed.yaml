image: v2
sequel:
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"again","verb":"retry"}'
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSet
  metadata:
    creationTimestamp: "2026-12-30T04:59:01Z"
    generation: 4
    name: agent
    namespace: test-fssbw
    resourceVersion: "765"
    uid: 46956f15-8792-4a59-8100-0a21d1f6c99f
  spec:
    strategy:
      canary:
        autoFail: {}
        duration: 1m
        replicas: 1
        validationMode: auto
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
    activeReplicaSet: agent-80e15f13
    activeSince: "2026-12-30T04:59:01Z"
    available: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      message: The built-in strategy decides.
      observedGeneration: 4
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:59:02Z"
      message: 'TimeoutExceeded: the canary was not promoted within 1s'
      observedGeneration: 4
      reason: Aborted
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      message: ""
      observedGeneration: 4
      reason: Aborted
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      message: 'TimeoutExceeded: the canary was not promoted within 1s'
      observedGeneration: 4
      reason: Aborted
      status: "True"
      type: Stalled
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      message: 'TimeoutExceeded: the canary was not promoted within 1s'
      observedGeneration: 4
      reason: CanaryFailed
      status: "True"
      type: Canary-Failed
    current: 4
    desired: 4
    ignoredUnresponsiveNodes: 0
    observedGeneration: 4
    ready: 4
    reason: TimeoutExceeded
    rollout:
      phase: Aborted
      reason: 'TimeoutExceeded: the canary was not promoted within 1s'
      revision: agent-3956eb2d
      stableRevision: agent-80e15f13
      started: "2026-12-30T04:59:02Z"
    state: Canary Failed
    upToDate: 4
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:02Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-3956eb2d
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 46956f15-8792-4a59-8100-0a21d1f6c99f
    resourceVersion: "763"
    uid: 539c4f6f-2bbb-4b87-825f-b82c6a87683e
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
    available: 0
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      status: "False"
      type: Canary
    - lastTransitionTime: "2026-12-30T04:59:02Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:02Z"
      lastUpdateTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: PodCreation
    - lastTransitionTime: "2026-12-30T04:59:02Z"
      lastUpdateTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: PodDeletion
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      message: 'TimeoutExceeded: the canary was not promoted within 1s'
      reason: TimeoutExceeded
      status: "True"
      type: Canary-Failed
    current: 0
    desired: 0
    ignoredUnresponsiveNodes: 0
    ready: 0
    status: canary-failed
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:01Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-80e15f13
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 46956f15-8792-4a59-8100-0a21d1f6c99f
    resourceVersion: "764"
    uid: eac78ff4-eb8d-4a1e-adf7-8b55e97e2c46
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
    available: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: PodCreation
    - lastTransitionTime: "2026-12-30T04:59:03Z"
      lastUpdateTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: PodDeletion
    current: 4
    desired: 4
    ignoredUnresponsiveNodes: 0
    ready: 4
    status: active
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
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:03Z"
    generateName: agent-80e15f13-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-80e15f13
      serving: "true"
    name: agent-80e15f13-4t6g9
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-80e15f13
      uid: eac78ff4-eb8d-4a1e-adf7-8b55e97e2c46
    resourceVersion: "760"
    uid: 79bb7d1d-2ad5-45f1-bc0f-3118309fd07c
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
        name: kube-api-access-f699s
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
    - name: kube-api-access-f699s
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
      lastTransitionTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:03Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://610c807befe261e8f98043ca5e263d18fc1cdb38a4859295dd3e23ed096a096f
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
          startedAt: "2026-12-30T04:59:03Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.27
    podIPs:
    - ip: 10.128.0.27
    qosClass: Burstable
    startTime: "2026-12-30T04:59:03Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:01Z"
    generateName: agent-80e15f13-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-80e15f13
      serving: "true"
    name: agent-80e15f13-c2w78
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-80e15f13
      uid: eac78ff4-eb8d-4a1e-adf7-8b55e97e2c46
    resourceVersion: "712"
    uid: e4730c9e-a6d7-4ba0-820b-971e75d7b2a8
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
        name: kube-api-access-b7pkp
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
    - name: kube-api-access-b7pkp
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
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://bc7d1cf96a29a0ff2b86791c80572e1caa24343955407ec814774b236a1545a9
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
          startedAt: "2026-12-30T04:59:01Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.29
    podIPs:
    - ip: 10.128.0.29
    qosClass: Burstable
    startTime: "2026-12-30T04:59:01Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:01Z"
    generateName: agent-80e15f13-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-80e15f13
      serving: "true"
    name: agent-80e15f13-q9l7q
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-80e15f13
      uid: eac78ff4-eb8d-4a1e-adf7-8b55e97e2c46
    resourceVersion: "714"
    uid: 4dd397b1-332d-4c7c-8ca4-5326663beb2b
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
        name: kube-api-access-2v7lj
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
    - name: kube-api-access-2v7lj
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
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://1a4457caa100ea4bcda0ca8d743dde2a8f2ad6fd94a9955975b929af76a618fd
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
          startedAt: "2026-12-30T04:59:02Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.30
    podIPs:
    - ip: 10.128.0.30
    qosClass: Burstable
    startTime: "2026-12-30T04:59:02Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:01Z"
    generateName: agent-80e15f13-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-80e15f13
      serving: "true"
    name: agent-80e15f13-zcfhb
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-80e15f13
      uid: eac78ff4-eb8d-4a1e-adf7-8b55e97e2c46
    resourceVersion: "711"
    uid: 4aca51e5-e96d-4db6-94db-d35a3af7c9fb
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
        name: kube-api-access-x6tz7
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
    - name: kube-api-access-x6tz7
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
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:02Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://3464c3d0a8174b217ccaaa5d90601240b21fa3c5f67d72497e58ee902cc9dcd5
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
          startedAt: "2026-12-30T04:59:01Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.28
    podIPs:
    - ip: 10.128.0.28
    qosClass: Burstable
    startTime: "2026-12-30T04:59:01Z"
- apiVersion: v1
  kind: PodTemplate
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:01Z"
    generation: 3
    labels:
      apps.tack.dev/managed: "true"
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
    name: agent
    namespace: test-fssbw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 46956f15-8792-4a59-8100-0a21d1f6c99f
    resourceVersion: "749"
    uid: 56c0be97-8d45-491f-9a62-cd136995543d
  template:
    metadata:
      labels:
        app: app
        serving: "true"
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
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
story: A canary has timed out, and its node is back.
time: "2026-12-30T04:59:03Z"
