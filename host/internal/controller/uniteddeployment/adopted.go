package uniteddeployment

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/adoption"
)

// adoptedTemplate records how an adopted workload's pod template differs from an equivalent template that
// Tack renders. Kubernetes restarts pods for any difference, so a rollback has to reproduce the
// differences. The record is stored in a writeNote.
type adoptedTemplate struct {
	// PodRevision is the template's revision label, which may be empty.
	PodRevision string `json:"podRevision"`
	// PullAlways names the containers with imagePullPolicy Always.
	PullAlways []string `json:"pullAlways,omitempty"`
	// HostPorts says that the template uses the host's network, and that each port has a hostPort.
	HostPorts bool `json:"hostPorts,omitempty"`
	// NoSubsetLabel says that the workload had the subset's label, but its pod template did not.
	NoSubsetLabel bool `json:"noSubsetLabel,omitempty"`
}

// adoptedTemplateOf returns nil unless the workload still has the pod template that it was adopted with,
// or may yet roll back to that template.
func adoptedTemplateOf(w workload) *adoptedTemplate {
	if note := noteOn(w); note.Revision != "" {
		return note.Adopted
	}
	template := w.podTemplate()
	a := &adoptedTemplate{
		PodRevision: revisionOf(template), HostPorts: template.Spec.HostNetwork,
		NoSubsetLabel: subsetOf(template) == "",
	}
	for _, c := range template.Spec.Containers {
		if c.ImagePullPolicy == corev1.PullAlways {
			a.PullAlways = append(a.PullAlways, c.Name)
		}
	}
	for _, port := range portsOf(&template.Spec) {
		a.HostPorts = a.HostPorts && port.HostPort != 0
	}
	return a
}

// describes reports whether pods with the given revision label were made from the adopted template.
func (a *adoptedTemplate) describes(podRevision string) bool {
	return a != nil && a.PodRevision == podRevision
}

// restore gives a rendered template the exact form of the adopted template.
func (a *adoptedTemplate) restore(template *corev1.PodTemplateSpec) {
	for i := range template.Spec.Containers {
		c := &template.Spec.Containers[i]
		if c.ImagePullPolicy == "" && slices.Contains(a.PullAlways, c.Name) {
			c.ImagePullPolicy = corev1.PullAlways
		}
	}
	for _, port := range portsOf(&template.Spec) {
		if a.HostPorts && template.Spec.HostNetwork && port.HostPort == 0 {
			port.HostPort = port.ContainerPort
		}
	}
	if a.NoSubsetLabel {
		setLabel(template, v1alpha1.LabelSubsetName, "")
	}
}

func portsOf(spec *corev1.PodSpec) []*corev1.ContainerPort {
	var ports []*corev1.ContainerPort
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i := range c.Ports {
			ports = append(ports, &c.Ports[i])
		}
	}
	return ports
}

// comparableTemplate returns a copy of a workload's pod template for comparison with the wanted template.
// It removes the differences that are no reason to restart a pod.
func comparableTemplate(w workload, wanted *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template := w.podTemplate().DeepCopy()
	if adoptedTemplateOf(w).describes(revisionOf(template)) {
		adoption.DropKruiseDefaults(&template.Spec, &wanted.Spec)
	}
	if subsetOf(template) == "" {
		setLabel(template, v1alpha1.LabelSubsetName, subsetOf(w))
	}
	setLabel(template, v1alpha1.LabelSubsetRevision, "")
	return template
}
