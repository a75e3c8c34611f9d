image: v2
sequel:
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"again","verb":"retry"}'
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: UnitedDeployment
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"1","verb":"abort"}'
    creationTimestamp: "2026-12-30T04:58:58Z"
    generation: 3
    name: web
    namespace: test-t5pkw
    resourceVersion: "627"
    uid: b32508e1-788e-46e6-8a77-d0e116ffe584
  spec:
    replicas: 4
    selector:
      matchLabels:
        app: app
    template:
      deploymentTemplate:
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
    topology:
      subsets:
      - name: east
        nodeSelectorTerm:
          matchExpressions:
          - key: region
            operator: In
            values:
            - east
        patch:
          spec:
            containers:
            - env:
              - name: REGION
                value: east
              name: app
      - name: west
        nodeSelectorTerm:
          matchExpressions:
          - key: region
            operator: In
            values:
            - west
        tolerations:
        - key: spot
          operator: Exists
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "True"
      type: SubsetUpdated
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "True"
      type: SubsetProvisioned
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "False"
      type: SubsetFailure
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: ""
      observedGeneration: 3
      reason: Aborted
      status: "False"
      type: UnitedDeploymentUpdated
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      message: aborted on request
      observedGeneration: 3
      reason: Aborted
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:58:59Z"
      message: ""
      observedGeneration: 3
      reason: Aborted
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:58:59Z"
      message: aborted on request
      observedGeneration: 3
      reason: Aborted
      status: "True"
      type: Stalled
    currentRevision: web-bedcefd21a
    labelSelector: app=app
    observedGeneration: 3
    readyReplicas: 4
    replicas: 4
    rollout:
      lastRequest: "1"
      members:
        web-bedcefd21a:
        - east
        - west
      phase: Aborted
      reason: aborted on request
      revision: web-dfa4b684c7
      stableRevision: web-bedcefd21a
      started: "2026-12-30T04:58:58Z"
    subsetStatuses:
    - name: east
      readyReplicas: 2
      replicas: 2
      workload: web-east-dad29
    - name: west
      readyReplicas: 2
      replicas: 2
      workload: web-west-eb727
    updatedReadyReplicas: 0
    updatedReplicas: 0
    updatedRevision: web-dfa4b684c7
- apiVersion: apps/v1
  data:
    patches:
      east:
        spec:
          containers:
          - env:
            - name: REGION
              value: east
            name: app
    spec:
      template:
        deploymentTemplate:
          spec:
            selector: null
            strategy: {}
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
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:58Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
    name: web-bedcefd21a
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: b32508e1-788e-46e6-8a77-d0e116ffe584
    resourceVersion: "468"
    uid: 7fe1e883-d43c-47c7-8a9e-ad5ec46c0877
  revision: 1
- apiVersion: apps/v1
  data:
    patches:
      east:
        spec:
          containers:
          - env:
            - name: REGION
              value: east
            name: app
    spec:
      template:
        deploymentTemplate:
          spec:
            selector: null
            strategy: {}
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
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:58Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
    name: web-dfa4b684c7
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: b32508e1-788e-46e6-8a77-d0e116ffe584
    resourceVersion: "518"
    uid: 8d1b3db1-334a-41e6-b5a7-a684e20f116c
  revision: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]},"updatedAt":"2026-12-30T04:58:59Z","updatedSize":2}'
      deployment.kubernetes.io/revision: "3"
    creationTimestamp: "2026-12-30T04:58:58Z"
    generateName: web-east-
    generation: 3
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: east
      apps.tack.dev/managed: "true"
    name: web-east-dad29
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: b32508e1-788e-46e6-8a77-d0e116ffe584
    resourceVersion: "623"
    uid: 6f397f06-f6a9-48c6-8e38-a1d4e6ff2615
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: east
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v1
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
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      lastUpdateTime: "2026-12-30T04:58:58Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      lastUpdateTime: "2026-12-30T04:59:00Z"
      message: ReplicaSet "web-east-dad29-6648c5bd65" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["west"]}]},"tolerations":[{"key":"spot","operator":"Exists"}]}'
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-30T04:58:58Z"
    generateName: web-west-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      apps.tack.dev/managed: "true"
    name: web-west-eb727
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: b32508e1-788e-46e6-8a77-d0e116ffe584
    resourceVersion: "515"
    uid: 109ca6b3-0f7c-4b05-aeef-8a4d066cc6b9
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: west
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: west
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - west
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
        tolerations:
        - key: spot
          operator: Exists
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      lastUpdateTime: "2026-12-30T04:58:58Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T04:58:58Z"
      lastUpdateTime: "2026-12-30T04:58:58Z"
      message: ReplicaSet "web-west-eb727-565f684649" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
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
    creationTimestamp: "2026-12-30T04:58:59Z"
    generateName: web-east-dad29-6648c5bd65-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: east
      pod-template-hash: 6648c5bd65
      serving: "true"
    name: web-east-dad29-6648c5bd65-b4cqm
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-east-dad29-6648c5bd65
      uid: b6ad6460-4041-4634-bc45-ca6afc116506
    resourceVersion: "589"
    uid: 145cdcc7-4aaa-4a80-b7a0-c15f5964e13d
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - east
    containers:
    - env:
      - name: REGION
        value: east
      image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-fcqqf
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
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-fcqqf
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
      lastTransitionTime: "2026-12-30T04:58:59Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:59Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:59Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:59Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://0e70871b66142c270c13c1e46ebd7f8f663dd0fccfdbcde82a6c55bce6254c0b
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
          startedAt: "2026-12-30T04:58:59Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.17
    podIPs:
    - ip: 10.128.0.17
    qosClass: Burstable
    startTime: "2026-12-30T04:58:59Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:59:00Z"
    generateName: web-east-dad29-6648c5bd65-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: east
      pod-template-hash: 6648c5bd65
      serving: "true"
    name: web-east-dad29-6648c5bd65-slqs6
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-east-dad29-6648c5bd65
      uid: b6ad6460-4041-4634-bc45-ca6afc116506
    resourceVersion: "613"
    uid: 61f29856-1f13-4b62-b8cc-3486f40cc62e
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - east
    containers:
    - env:
      - name: REGION
        value: east
      image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-tjvbw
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
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-tjvbw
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
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://a368a6c9950c7a4c77079d1b01dc658412ed56cfbc254e751bd5b57a70378cd3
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
          startedAt: "2026-12-30T04:59:00Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.23
    podIPs:
    - ip: 10.128.0.23
    qosClass: Burstable
    startTime: "2026-12-30T04:59:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:58:58Z"
    generateName: web-west-eb727-565f684649-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649-945qs
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-west-eb727-565f684649
      uid: 7c084c95-734a-4cce-bef6-68f1ed306153
    resourceVersion: "510"
    uid: e34ed828-7c28-4aa0-a681-fac6b1cbb975
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - west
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
        name: kube-api-access-s446x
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
    - key: spot
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-s446x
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
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://d249cc76835bbe070813d7980bb2a12752a4cb165f0c72d7665ccf285182dd0d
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
          startedAt: "2026-12-30T04:58:58Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.22
    podIPs:
    - ip: 10.128.0.22
    qosClass: Burstable
    startTime: "2026-12-30T04:58:58Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:58:58Z"
    generateName: web-west-eb727-565f684649-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649-p2dhg
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-west-eb727-565f684649
      uid: 7c084c95-734a-4cce-bef6-68f1ed306153
    resourceVersion: "506"
    uid: 7f74e8f1-b88e-4705-9840-4300a0bbe269
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - west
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
        name: kube-api-access-g4k7w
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
    - key: spot
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-g4k7w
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
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:58Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://2f9b3f61118863a14265bad801697de4b7add2c4ad33d82cfd49bf2274b59e60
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
          startedAt: "2026-12-30T04:58:58Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.21
    podIPs:
    - ip: 10.128.0.21
    qosClass: Burstable
    startTime: "2026-12-30T04:58:58Z"
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]},"updatedAt":"2026-12-30T04:58:59Z","updatedSize":2}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "3"
      deployment.kubernetes.io/revision-history: "1"
    creationTimestamp: "2026-12-30T04:58:58Z"
    generation: 5
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: east
      pod-template-hash: 6648c5bd65
      serving: "true"
    name: web-east-dad29-6648c5bd65
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-east-dad29
      uid: 6f397f06-f6a9-48c6-8e38-a1d4e6ff2615
    resourceVersion: "614"
    uid: b6ad6460-4041-4634-bc45-ca6afc116506
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
        pod-template-hash: 6648c5bd65
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: east
          pod-template-hash: 6648c5bd65
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v1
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
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 5
    readyReplicas: 2
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-dfa4b684c7","podRevision":"web-dfa4b684c7","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]},"updatedAt":"2026-12-30T04:58:58Z","updatedSize":2}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-30T04:58:58Z"
    generation: 4
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-dfa4b684c7
      apps.kruise.io/subset-name: east
      pod-template-hash: 74ffc665fb
      serving: "true"
    name: web-east-dad29-74ffc665fb
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-east-dad29
      uid: 6f397f06-f6a9-48c6-8e38-a1d4e6ff2615
    resourceVersion: "622"
    uid: 1a7e0696-1d3f-47b3-8391-a69acb69c085
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
        pod-template-hash: 74ffc665fb
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-dfa4b684c7
          apps.kruise.io/subset-name: east
          pod-template-hash: 74ffc665fb
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v2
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
  status:
    observedGeneration: 4
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["west"]}]},"tolerations":[{"key":"spot","operator":"Exists"}]}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-30T04:58:58Z"
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649
    namespace: test-t5pkw
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-west-eb727
      uid: 109ca6b3-0f7c-4b05-aeef-8a4d066cc6b9
    resourceVersion: "513"
    uid: 7c084c95-734a-4cce-bef6-68f1ed306153
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: west
        pod-template-hash: 565f684649
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: west
          pod-template-hash: 565f684649
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - west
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
        tolerations:
        - key: spot
          operator: Exists
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
story: A person has aborted the rollout, and its pods are back.
time: "2026-12-30T04:59:00Z"
