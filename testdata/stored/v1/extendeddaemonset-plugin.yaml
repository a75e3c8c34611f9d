image: v2
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSet
  metadata:
    creationTimestamp: "2026-12-30T05:01:15Z"
    generation: 2
    name: agent
    namespace: test-bkn8x
    resourceVersion: "293"
    uid: 323f8e9e-eb97-4677-aab9-b038c0e89444
  spec:
    plugins:
    - name: waves
      settings:
        deadline: 2h
        soak: 1h
        steps:
        - 3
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
    activeReplicaSet: agent-6112dc03
    activeSince: "2026-12-30T05:01:17Z"
    available: 3
    conditions:
    - lastTransitionTime: "2026-12-30T05:01:15Z"
      message: 'Serving: waves.'
      observedGeneration: 2
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      message: 1 of 4 updated and available
      observedGeneration: 2
      reason: Progressing
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      message: 1 of 4 updated and available
      observedGeneration: 2
      reason: Progressing
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T05:01:15Z"
      message: ""
      observedGeneration: 2
      reason: Progressing
      status: "False"
      type: Stalled
    current: 3
    desired: 4
    ignoredUnresponsiveNodes: 0
    observedGeneration: 2
    plugins:
    - name: waves
      reason: 'step 1 of 1 (3 of 4): waiting for n1 to be available'
      sha256: 9605f0bd5234a491ef4ac894c248541a534bd5006006fab05275d82916a4396c
      state:
        judge: '{"step":0,"waiting":"2026-12-30T05:01:17.779450849Z","done":1}'
    ready: 3
    rollout:
      phase: Progressing
      reason: 1 of 4 updated and available
      revision: agent-6112dc03
      stableRevision: agent-b8d87ed8
      started: "2026-12-30T05:01:17Z"
    state: Running
    upToDate: 1
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T05:01:16Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-6112dc03
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 323f8e9e-eb97-4677-aab9-b038c0e89444
    resourceVersion: "291"
    uid: 34a64726-90a8-4bf6-b334-5b4c3759bac2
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
    available: 1
    conditions:
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: Active
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: PodDeletion
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: PodCreation
    current: 1
    desired: 4
    ignoredUnresponsiveNodes: 0
    ready: 1
    status: active
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T05:01:15Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-b8d87ed8
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 323f8e9e-eb97-4677-aab9-b038c0e89444
    resourceVersion: "294"
    uid: 44371e63-08dd-4ffa-8c81-039a0ae92176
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
    - lastTransitionTime: "2026-12-30T05:01:17Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "False"
      type: Active
    - lastTransitionTime: "2026-12-30T05:01:15Z"
      lastUpdateTime: "2026-12-30T05:01:15Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T05:01:15Z"
      lastUpdateTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T05:01:16Z"
      lastUpdateTime: "2026-12-30T05:01:16Z"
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
    creationTimestamp: "2026-12-30T05:01:11Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n0
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n0
    resourceVersion: "234"
    uid: 3387b216-00fa-4a4b-8041-e36d85d44d0c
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
    - lastHeartbeatTime: "2026-12-30T05:01:11Z"
      lastTransitionTime: "2026-12-30T05:01:11Z"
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
    creationTimestamp: "2026-12-30T05:01:11Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n1
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n1
    resourceVersion: "235"
    uid: 322427b0-070d-44cb-b518-846fb3e2a855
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
    - lastHeartbeatTime: "2026-12-30T05:01:11Z"
      lastTransitionTime: "2026-12-30T05:01:11Z"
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
    creationTimestamp: "2026-12-30T05:01:11Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n2
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n2
    resourceVersion: "233"
    uid: ab29cb62-1353-4175-937d-87bc0ac7e7cd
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
    - lastHeartbeatTime: "2026-12-30T05:01:11Z"
      lastTransitionTime: "2026-12-30T05:01:11Z"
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
    creationTimestamp: "2026-12-30T05:01:11Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n3
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n3
    resourceVersion: "232"
    uid: 0580cbce-b74a-488c-abdc-f35b65d4ffaf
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
    - lastHeartbeatTime: "2026-12-30T05:01:11Z"
      lastTransitionTime: "2026-12-30T05:01:11Z"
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
    creationTimestamp: "2026-12-30T05:01:13Z"
    generation: 1
    name: waves
    resourceVersion: "239"
    uid: 5fe78ea0-20ba-4713-a04c-b53d31abe784
  spec:
    limits:
      timeout: 10s
    source:
      bundled: waves
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T05:01:15Z"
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
    creationTimestamp: "2026-12-30T05:01:17Z"
    generateName: agent-6112dc03-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-6112dc03
      serving: "true"
    name: agent-6112dc03-9fh4r
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-6112dc03
      uid: 34a64726-90a8-4bf6-b334-5b4c3759bac2
    resourceVersion: "287"
    uid: c8d0577e-8e88-424d-8370-58d2f15628c5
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
        name: kube-api-access-rpqg2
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
    - name: kube-api-access-rpqg2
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
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://4f29df2baf121a142d52aedd60419987b54a1053493a612aacd1e2c62cb1a5fe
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
          startedAt: "2026-12-30T05:01:17Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.3
    podIPs:
    - ip: 10.128.0.3
    qosClass: Burstable
    startTime: "2026-12-30T05:01:17Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T05:01:15Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-30T05:01:17Z"
    finalizers:
    - example.com/keep
    generateName: agent-b8d87ed8-
    generation: 2
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-b8d87ed8
      serving: "true"
    name: agent-b8d87ed8-b7w2d
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-b8d87ed8
      uid: 44371e63-08dd-4ffa-8c81-039a0ae92176
    resourceVersion: "292"
    uid: ca54517b-2216-417e-a654-a3dc1a8d22d2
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
        name: kube-api-access-g9wpz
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
    - name: kube-api-access-g9wpz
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
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:17Z"
      status: "False"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://f40922ef2d739f7c067a2a8cad99b2a2454c1b19ce73ddca5216413e2a982955
      image: v1
      imageID: sha256:3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe
      lastState: {}
      name: app
      ready: false
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: false
      state:
        terminated:
          exitCode: 0
          finishedAt: "2026-12-30T05:01:17Z"
          reason: Completed
          startedAt: null
    message: The pod is stopped.
    observedGeneration: 2
    phase: Succeeded
    podIP: 10.128.0.2
    podIPs:
    - ip: 10.128.0.2
    qosClass: Burstable
    startTime: "2026-12-30T05:01:16Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T05:01:15Z"
    generateName: agent-b8d87ed8-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-b8d87ed8
      serving: "true"
    name: agent-b8d87ed8-bssvw
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-b8d87ed8
      uid: 44371e63-08dd-4ffa-8c81-039a0ae92176
    resourceVersion: "263"
    uid: 08c67621-1844-4449-9106-b35e681cd6d2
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
        name: kube-api-access-srklw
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
    - name: kube-api-access-srklw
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
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:15Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://09a3139e806081b30220e3e1d27fc0e2da565a363ff895c3e9181c0cc5f7f777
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
          startedAt: "2026-12-30T05:01:16Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.1
    podIPs:
    - ip: 10.128.0.1
    qosClass: Burstable
    startTime: "2026-12-30T05:01:16Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T05:01:16Z"
    generateName: agent-b8d87ed8-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-b8d87ed8
      serving: "true"
    name: agent-b8d87ed8-rq5mc
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-b8d87ed8
      uid: 44371e63-08dd-4ffa-8c81-039a0ae92176
    resourceVersion: "262"
    uid: d24dc3d9-f178-4e81-9e5d-6eb75eca2dcb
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
        name: kube-api-access-ks8wn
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
    - name: kube-api-access-ks8wn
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
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T05:01:16Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://8472def750d6f85a66276ffbb05c60eace702eadceeb367d3256ab73081b642f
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
          startedAt: "2026-12-30T05:01:16Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.4
    podIPs:
    - ip: 10.128.0.4
    qosClass: Burstable
    startTime: "2026-12-30T05:01:16Z"
- apiVersion: v1
  kind: PodTemplate
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T05:01:16Z"
    generation: 2
    labels:
      apps.tack.dev/managed: "true"
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
    name: agent
    namespace: test-bkn8x
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 323f8e9e-eb97-4677-aab9-b038c0e89444
    resourceVersion: "273"
    uid: 75dc8360-8d65-4380-885c-ccdbf56635dc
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
story: In a wave of three, one node is updated, and the next has a pod that lingers.
time: "2026-12-30T05:01:18Z"
