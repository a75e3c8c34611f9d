package adoption

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The variables that OpenKruise's webhook adds: to a SidecarSet's containers, and to those that
// start in a set order.
const (
	envInjected      = "IS_INJECTED"
	envLaunchBarrier = "KRUISE_CONTAINER_BARRIER"
)

// DropKruiseDefaults takes out of an adopted spec what OpenKruise's webhook fills in where the
// API server would not, unless wanted spells it out too: imagePullPolicy Always, and a host
// port for each port on the host's network.
func DropKruiseDefaults(adopted, wanted *corev1.PodSpec) {
	for i := range adopted.Containers {
		c := &adopted.Containers[i]
		if own := containerNamed(wanted, c.Name); own != nil && own.ImagePullPolicy == "" &&
			c.ImagePullPolicy == corev1.PullAlways {
			c.ImagePullPolicy = ""
		}
	}
	if !adopted.HostNetwork {
		return
	}
	for _, c := range slices.Concat(adopted.InitContainers, adopted.Containers) {
		own := containerNamed(wanted, c.Name)
		if own == nil || len(own.Ports) != len(c.Ports) {
			continue
		}
		for i := range c.Ports {
			if own.Ports[i].HostPort == 0 && c.Ports[i].HostPort == c.Ports[i].ContainerPort {
				c.Ports[i].HostPort = 0
			}
		}
	}
}

// dropKruiseSidecars removes what OpenKruise's webhook injects into pods. A dry run no longer
// shows that once OpenKruise is uninstalled.
func dropKruiseSidecars(spec, wanted *corev1.PodSpec) {
	var sidecarVolumes []string
	dropSidecar := func(c corev1.Container) bool {
		if !hasEnv(&c, envInjected) || containerNamed(wanted, c.Name) != nil {
			return false
		}
		for _, mount := range c.VolumeMounts {
			sidecarVolumes = append(sidecarVolumes, mount.Name)
		}
		return true
	}
	spec.InitContainers = slices.DeleteFunc(spec.InitContainers, dropSidecar)
	spec.Containers = slices.DeleteFunc(spec.Containers, dropSidecar)
	dropVolumes(spec, wanted, func(name string) bool { return slices.Contains(sidecarVolumes, name) })

	for i := range spec.Containers {
		c := &spec.Containers[i]
		own := containerNamed(wanted, c.Name)
		c.Env = slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool {
			return v.Name == envLaunchBarrier && own != nil && !hasEnv(own, v.Name)
		})
	}
}

func hasEnv(c *corev1.Container, name string) bool {
	return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name })
}

// containerNamed returns nil if the spec has no such container or init container.
func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			if containers[i].Name == name {
				return &containers[i]
			}
		}
	}
	return nil
}
