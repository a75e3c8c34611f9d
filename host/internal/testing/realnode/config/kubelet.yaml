apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://{{.Socket}}
authentication:
  x509:
    clientCAFile: "{{.Authority}}"
resolvConf: ""
clusterDNS: ["{{.Address}}"]
clusterDomain: {{.Domain}}
# Many tests start their pods at once, from a registry that costs nothing.
registryPullQPS: 0
serializeImagePulls: false

# A kubelet removes the cgroups and logs of pods that it does not know, so each has its own.
cgroupRoot: "{{.CgroupRoot}}"
podLogsDir: /var/log/pods{{.Suffix}}
port: {{.Port}}
healthzPort: 0

# Leave the machine as it is.
volumePluginDir: /var/lib/kubelet/volume-plugins
protectKernelDefaults: true
makeIPTablesUtilChains: false
failSwapOn: false

# Ask for nothing that takes CAP_SYS_RESOURCE.
oomScoreAdj: 0
maxOpenFiles: {{.OpenFiles}}

# However full the machine is, evict no pod and collect no image.
enforceNodeAllocatable: [none]
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 0%
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
  imagefs.inodesFree: 0%
