package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tack.dev/tack/host/api/v1alpha1"
)

// target is a kind that fields refer to by name. Native ones are spelled as in
// kustomize's own configuration, so that the two lists are merged.
type target struct{ group, version, kind string }

var (
	service      = target{"", "v1", "Service"}
	storageClass = target{"storage.k8s.io", "v1", "StorageClass"}
)

func tackKind(kind string) target { return target{group: v1alpha1.GroupVersion.Group, kind: kind} }

// podReferences are the names in a pod's spec that kustomize follows for native kinds.
var podReferences = map[target][]string{
	{"", "v1", "ConfigMap"}: {
		"containers/env/valueFrom/configMapKeyRef/name", "containers/envFrom/configMapRef/name",
		"initContainers/env/valueFrom/configMapKeyRef/name", "initContainers/envFrom/configMapRef/name",
		"volumes/configMap/name", "volumes/projected/sources/configMap/name",
	},
	{"", "v1", "Secret"}: {
		"containers/env/valueFrom/secretKeyRef/name", "containers/envFrom/secretRef/name",
		"initContainers/env/valueFrom/secretKeyRef/name", "initContainers/envFrom/secretRef/name",
		"volumes/secret/secretName", "volumes/projected/sources/secret/name", "imagePullSecrets/name",
	},
	{"", "v1", "ServiceAccount"}:                 {"serviceAccountName"},
	{"", "v1", "PersistentVolumeClaim"}:          {"volumes/persistentVolumeClaim/claimName"},
	{"scheduling.k8s.io", "v1", "PriorityClass"}: {"priorityClassName"},
}

// podSelectors have a labelSelector, which kustomize extends for Deployments and
// StatefulSets but not for DaemonSets.
var podSelectors = []string{
	"affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
	"affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution",
	"affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
	"affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
	"topologySpreadConstraints",
}

// field is what kustomize calls a field spec. With create, a missing field is added.
type field struct {
	group, kind, path string
	create            bool
}

func (f field) at(path string) field { return field{f.group, f.kind, f.path + path, false} }

func (f field) creating(path string) field { return field{f.group, f.kind, f.path + path, true} }

func (f field) String() string {
	text := fmt.Sprintf("group: %s, kind: %s, path: %q", f.group, f.kind, f.path)
	if f.create {
		text += ", create: true"
	}
	return "{" + text + "}"
}

// fields is a configuration of kustomize's transformers.
type fields struct {
	commonLabels, templateLabels, annotations, images, replicas []field
	names                                                       map[target][]field
}

// fieldsOf lists the fields that kustomize does not find by itself.
//
// Kustomize's own entries for a StatefulSet's names, annotations and replicas have
// no group, and so cover Tack's too. They must not be repeated here, as kustomize
// could take its own for the duplicate and drop it for native StatefulSets.
func fieldsOf(kinds []*crd) *fields {
	f := &fields{names: map[target][]field{}}
	for _, kind := range kinds {
		name := kind.Spec.Names.Kind
		spec, root := rootOf(kind).Properties["spec"], field{group: kind.Spec.Group, kind: name}
		if isPodTemplate(spec.Properties["template"]) {
			f.addWorkload(root, spec)
		} else if has(spec, "template") {
			f.addSubsets(root, spec)
		}
		// An ExtendedDaemonSet's selector selects nodes, and a RolloutPolicy's selects others' workloads.
		if has(spec, "selector") && name != v1alpha1.KindExtendedDaemonSet && name != v1alpha1.KindRolloutPolicy {
			f.commonLabels = append(f.commonLabels, root.creating("spec/selector/matchLabels"))
		}
		if has(spec, "replicas") && name != v1alpha1.KindStatefulSet {
			f.replicas = append(f.replicas, root.creating("spec/replicas"))
			autoscaler := field{group: "autoscaling", kind: "HorizontalPodAutoscaler"}
			f.addName(tackKind(name), autoscaler.at("spec/scaleTargetRef/name"))
		}
		if has(spec, "plugins") {
			f.addName(tackKind("Plugin"), root.at("spec/plugins/name"))
		}
		if has(spec, "reference", "name") {
			f.addName(tackKind(v1alpha1.KindExtendedDaemonSet), root.at("spec/reference/name"))
		}
	}
	return f
}

// addSubsets adds each of a UnitedDeployment's workload templates, and the patches
// of its subsets.
func (f *fields) addSubsets(root field, spec schema) {
	templates := spec.Properties["template"].Properties
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		inner := templates[name].Properties["spec"]
		if !isPodTemplate(inner.Properties["template"]) {
			continue
		}
		// Kustomize creates every missing step of a path except one that ends in
		// "[]". Without that, a common label would add the other templates.
		workload := root.at("spec/template/" + name + "[]/")
		f.addLabels(workload.creating("metadata/labels"))
		f.annotations = append(f.annotations, workload.creating("metadata/annotations"))
		f.commonLabels = append(f.commonLabels, workload.at("spec/selector/matchLabels"))
		// Kustomize finds containers at any depth, but not image volumes.
		f.images = append(f.images, workload.at("spec/template/spec/volumes/image/reference"))
		f.addWorkload(workload, inner)
	}
	f.addPodReferences(root.at("spec/topology/subsets/patch/spec/"))
}

// addWorkload adds the fields of an object whose spec has a pod template.
func (f *fields) addWorkload(workload field, spec schema) {
	pod := workload.at("spec/template/spec/")
	f.addLabels(workload.creating("spec/template/metadata/labels"))
	hasClaims := has(spec, "volumeClaimTemplates")
	if hasClaims {
		f.addLabels(workload.creating("spec/volumeClaimTemplates[]/metadata/labels"))
	}
	if has(spec, "serviceName") {
		f.addName(service, workload.at("spec/serviceName"))
	}
	if workload.kind != v1alpha1.KindExtendedDaemonSet {
		for _, path := range podSelectors {
			f.commonLabels = append(f.commonLabels, pod.at(path+"/labelSelector/matchLabels"))
		}
	}
	if workload.kind == v1alpha1.KindStatefulSet {
		return
	}
	f.annotations = append(f.annotations, workload.creating("spec/template/metadata/annotations"))
	f.addPodReferences(pod)
	if hasClaims {
		f.addName(storageClass, workload.at("spec/volumeClaimTemplates/spec/storageClassName"))
	}
}

func (f *fields) addPodReferences(pod field) {
	for to, paths := range podReferences {
		for _, path := range paths {
			f.addName(to, pod.at(path))
		}
	}
}

func (f *fields) addLabels(labels field) {
	f.commonLabels, f.templateLabels = append(f.commonLabels, labels), append(f.templateLabels, labels)
}

func (f *fields) addName(to target, name field) { f.names[to] = append(f.names[to], name) }

// String returns the configuration as YAML, with one line for each field.
func (f *fields) String() string {
	var out strings.Builder
	list := func(indent, key string, entries []field) {
		fmt.Fprintf(&out, "%s%s:\n", indent, key)
		for _, entry := range entries {
			fmt.Fprintf(&out, "%s- %s\n", indent, entry)
		}
	}
	list("", "commonLabels", f.commonLabels)
	list("", "templateLabels", f.templateLabels)
	list("", "commonAnnotations", f.annotations)
	list("", "images", f.images)
	list("", "replicas", f.replicas)
	out.WriteString("nameReference:\n")
	byKind := func(a, b target) int { return strings.Compare(a.kind, b.kind) }
	for _, to := range slices.SortedFunc(maps.Keys(f.names), byKind) {
		fmt.Fprintf(&out, "- kind: %s\n  group: %q\n  version: %q\n", to.kind, to.group, to.version)
		list("  ", "fieldSpecs", f.names[to])
	}
	return out.String()
}
