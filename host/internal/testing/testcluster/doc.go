// Package testcluster runs a Kubernetes cluster on loopback, without root or
// Docker, for tests and the demo. etcd, kube-apiserver, kube-controller-manager
// and kube-scheduler are the real programs. Nodes are simulated by kwok.
//
// A simulated kubelet starts containers, restarts those whose image changes,
// reports resized resources, honours readiness gates and finishes deletions.
// Images that contain [NeverReadyImage] or [CrashImage] misbehave, and a pod's
// annotations can delay or withhold its readiness. Nothing really runs, so there
// are no probes, hooks, volumes, init containers or grace periods.
//
// The package works on Linux and macOS.
package testcluster
