package main

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tack.dev/tack/host/api/v1alpha1"
)

// fields is a part of a manifest.
type fields = map[string]any

// kind says how to make a workload, and how to tell that it is done.
type kind struct {
	name     string
	resource schema.GroupVersionResource
	// spec returns the spec of a workload with the given number of pods. A tenth of them may be
	// unavailable, or a quarter in a Deployment or a CloneSet.
	spec func(name string, pods int) fields
	// done reports whether the status says that the given number of pods are updated and ready.
	done func(workload *unstructured.Unstructured, pods int) bool
}

var (
	nativeStatefulSet = &kind{"StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets"), statefulSetSpec,
		counts("replicas", "updatedReplicas", "availableReplicas")}
	nativeDaemon = &kind{"DaemonSet", appsv1.SchemeGroupVersion.WithResource("daemonsets"), nativeDaemonSpec,
		counts("updatedNumberScheduled", "numberAvailable")}
	nativeDeployment = &kind{"Deployment", appsv1.SchemeGroupVersion.WithResource("deployments"),
		statelessSpec("strategy"), nativeStatefulSet.done}
	// onDeleteSet is a native StatefulSet that leaves its updates to a RolloutGroup.
	onDeleteSet = &kind{nativeStatefulSet.name, nativeStatefulSet.resource, onDeleteSpec, nativeStatefulSet.done}

	tackStatefulSet = &kind{
		v1alpha1.KindStatefulSet, v1alpha1.GroupVersion.WithResource("statefulsets"), statefulSetSpec, isReady,
	}
	tackCloneSet = &kind{
		v1alpha1.KindCloneSet, v1alpha1.GroupVersion.WithResource("clonesets"),
		statelessSpec("updateStrategy"), isReady,
	}
	tackDaemon = &kind{
		v1alpha1.KindExtendedDaemonSet, v1alpha1.GroupVersion.WithResource("extendeddaemonsets"),
		tackDaemonSpec, isReady,
	}
	tackUnited = &kind{
		v1alpha1.KindUnitedDeployment, v1alpha1.GroupVersion.WithResource("uniteddeployments"), unitedSpec, isReady,
	}
	tackGroup = &kind{
		v1alpha1.KindRolloutGroup, v1alpha1.GroupVersion.WithResource("rolloutgroups"), groupSpec, isReady,
	}
)

// governed returns the kind with drains: Govern. Such a workload is done once a drain may take a pod.
func (k *kind) governed() *kind {
	spec := func(name string, pods int) fields {
		spec := k.spec(name, pods)
		spec["disruptionPolicy"] = fields{"drains": v1alpha1.DrainsGovern}
		return spec
	}
	return &kind{k.name, k.resource, spec, func(workload *unstructured.Unstructured, pods int) bool {
		return k.done(workload, pods) && statusNumber(workload, "drains", "allowed") > 0
	}}
}

func (k *kind) manifest(name string, pods int) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: fields{
		"apiVersion": k.resource.GroupVersion().String(), "kind": k.name,
		"metadata": fields{"name": name, "labels": fields{"app": name}}, "spec": k.spec(name, pods),
	}}
}

func statefulSetSpec(name string, pods int) fields {
	return fields{
		"replicas": pods, "serviceName": name, "podManagementPolicy": "Parallel",
		"updateStrategy": fields{"type": "RollingUpdate", "rollingUpdate": fields{"maxUnavailable": max(pods/10, 1)}},
		"selector":       selector(name), "template": template(name, nil),
	}
}

func onDeleteSpec(name string, pods int) fields {
	spec := statefulSetSpec(name, pods)
	spec["updateStrategy"] = fields{"type": "OnDelete"}
	return spec
}

// statelessSpec gives a Deployment's default limits to a kind that has them under the named field.
func statelessSpec(strategy string) func(name string, pods int) fields {
	return func(name string, pods int) fields {
		return fields{
			"replicas": pods, "selector": selector(name), "template": template(name, nil),
			strategy:                  fields{"rollingUpdate": fields{"maxUnavailable": "25%", "maxSurge": "25%"}},
			"progressDeadlineSeconds": 600,
		}
	}
}

// groupSpec selects the set of the same name.
func groupSpec(name string, pods int) fields {
	return fields{"selector": selector(name), "maxUnavailable": max(pods/10, 1)}
}

func nativeDaemonSpec(name string, pods int) fields {
	return fields{
		"updateStrategy": fields{"rollingUpdate": fields{"maxUnavailable": "10%"}},
		"selector":       selector(name), "template": template(name, pool(pods)),
	}
}

// tackDaemonSpec has no canary and no slow start, as a DaemonSet has neither.
func tackDaemonSpec(name string, pods int) fields {
	return fields{
		"strategy": fields{"rollingUpdate": fields{"maxUnavailable": "10%", "slowStartAdditiveIncrease": "100%"}},
		"template": template(name, pool(pods)),
	}
}

func unitedSpec(name string, pods int) fields {
	return fields{
		"replicas": pods, "selector": selector(name),
		"template": fields{"advancedStatefulSetTemplate": fields{
			"metadata": fields{"labels": fields{"app": name}},
			"spec":     fields{"template": template(name, nil)},
		}},
		"topology": fields{"subsets": []fields{{"name": "a"}, {"name": "b"}}},
	}
}

// pool selects the nodes of a daemon, which runs on smallPool of them or on all.
func pool(pods int) fields {
	if pods == smallPool {
		return fields{labelSmall: "true"}
	}
	return nil
}

func selector(name string) fields { return fields{"matchLabels": fields{"app": name}} }

const (
	firstImage = "example.com/app:v0"
	imagePath  = "/spec/template/spec/containers/0/image"
)

func template(name string, nodeSelector fields) fields {
	return fields{
		"metadata": fields{"labels": fields{"app": name}},
		"spec": fields{"nodeSelector": nodeSelector, "containers": []fields{{
			"name": "app", "image": firstImage,
			"ports":     []fields{{"name": "http", "containerPort": 8080}},
			"env":       []fields{{"name": "MODE", "value": "production"}},
			"resources": fields{"requests": fields{"cpu": "100m", "memory": "128Mi"}},
		}}},
	}
}

func statusNumber(workload *unstructured.Unstructured, path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(workload.Object, append([]string{"status"}, path...)...)
	return n
}

// setGeneration returns the generation of its one set that a RolloutGroup's status describes.
func setGeneration(group *unstructured.Unstructured) int64 {
	sets, _, _ := unstructured.NestedSlice(group.Object, "status", "sets")
	if len(sets) != 1 {
		return 0
	}
	set, _ := sets[0].(fields)
	generation, _ := set["observedGeneration"].(int64)
	return generation
}

func counts(names ...string) func(*unstructured.Unstructured, int) bool {
	return func(workload *unstructured.Unstructured, pods int) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			return statusNumber(workload, name) != int64(pods)
		})
	}
}

func isReady(object *unstructured.Unstructured, _ int) bool {
	return condition(object, v1alpha1.ConditionReady)["status"] == "True"
}

// condition returns the condition of a type, or nil.
func condition(object *unstructured.Unstructured, kind string) fields {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	conditions, _ := found.([]any)
	for _, c := range conditions {
		if c, _ := c.(fields); c["type"] == kind {
			return c
		}
	}
	return nil
}
