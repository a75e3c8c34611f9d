package kube

import (
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Backup is the actor that stores restored objects.
const Backup = "backup"

// Restore stores objects that were read from a real cluster, with their UIDs
// and status, and takes ownership of them. The models continue from that state:
// containers keep running, and a template keeps the hash that Kubernetes gave
// it.
func (m *Models) Restore(objects ...client.Object) {
	for _, object := range objects {
		switch o := object.(type) {
		case *corev1.Pod:
			m.resumeContainers(o)
		case *appsv1.ReplicaSet:
			template := o.Spec.Template.DeepCopy()
			delete(template.Labels, labelTemplateHash)
			m.keepHash(template, o.Name)
		case *appsv1.ControllerRevision:
			var content appsv1.StatefulSet
			isNative := len(o.OwnerReferences) > 0 && o.OwnerReferences[0].APIVersion == "apps/v1"
			if isNative && json.Unmarshal(o.Data.Raw, &content) == nil {
				m.keepHash(&content.Spec.Template, o.Name)
			}
		}
		m.store.Put(Backup, object)
	}
}

// keepHash records the suffix of name as the template's hash.
func (m *Models) keepHash(template *corev1.PodTemplateSpec, name string) {
	data, _ := m.encode(template)
	m.hashes[string(data)] = name[strings.LastIndex(name, "-")+1:]
}

func (m *Models) resumeContainers(pod *corev1.Pod) {
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == status.Name })
		if i < 0 || status.State.Running == nil {
			continue
		}
		c := &container{behavior: m.options.Behavior(pod, &specs[i]), status: status, started: m.loop.Now()}
		c.firstStarted = c.started
		if c.status.Resources == nil {
			c.status.Resources = &specs[i].Resources
		}
		if status.Ready {
			c.started = c.started.Add(-c.behavior.StartUp)
		}
		m.runtimeOf(pod).containers[status.Name] = c
	}
}
