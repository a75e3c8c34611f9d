package apiserver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

// ClaimProtection is the finalizer that keeps a claim while a pod uses it.
const ClaimProtection = "kubernetes.io/pvc-protection"

// setDefaults sets all of the CRDs' defaults, and the most common defaults of
// Kubernetes' own kinds.
func setDefaults(old, object client.Object) {
	if kind, parts := kinds.Inspect(object); kind != nil && !kind.IsNative() {
		defaultObserved(&parts.Status.ObservedGeneration)
		if parts.Replicas != nil {
			setIfNil(parts.Replicas, 1)
		}
	}
	switch o := object.(type) {
	case *v1alpha1.Plugin:
		defaultObserved(&o.Status.ObservedGeneration)
	case *v1alpha1.RolloutPolicy:
		defaultObserved(&o.Status.ObservedGeneration)
	case *corev1.Pod:
		defaultPodSpec(&o.Spec)
		if old == nil {
			o.Status.Phase = corev1.PodPending
		}
	case *corev1.PodTemplate:
		defaultPodSpec(&o.Template.Spec)
	case *corev1.PersistentVolumeClaim:
		setIfNil(&o.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		if old == nil && !slices.Contains(o.Finalizers, ClaimProtection) {
			o.Finalizers = append(o.Finalizers, ClaimProtection)
		}
	case *appsv1.Deployment:
		defaultDeployment(&o.Spec)
	case *appsv1.StatefulSet:
		defaultStatefulSet(&o.Spec)
	case *appsv1.DaemonSet:
		was, _ := old.(*appsv1.DaemonSet)
		defaultDaemonSet(was, o)
	}
}

func defaultObserved(generation *int64) { *generation = cmp.Or(*generation, -1) }

func setIfNil[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func defaultPodSpec(spec *corev1.PodSpec) {
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.DNSPolicy = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirst)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	setIfNil(&spec.SecurityContext, corev1.PodSecurityContext{})
	setIfNil(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			policy := corev1.PullIfNotPresent
			name := c.Image[strings.LastIndex(c.Image, "/")+1:]
			if !strings.Contains(name, ":") || strings.HasSuffix(name, ":latest") {
				policy = corev1.PullAlways
			}
			c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, policy)
			c.TerminationMessagePath = cmp.Or(c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
			c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
			for j := range c.Ports {
				c.Ports[j].Protocol = cmp.Or(c.Ports[j].Protocol, corev1.ProtocolTCP)
			}
		}
	}
}

func defaultDeployment(spec *appsv1.DeploymentSpec) {
	defaultPodSpec(&spec.Template.Spec)
	setIfNil(&spec.Replicas, 1)
	setIfNil(&spec.RevisionHistoryLimit, 10)
	setIfNil(&spec.ProgressDeadlineSeconds, 600)
	strategy := &spec.Strategy
	strategy.Type = cmp.Or(strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		setIfNil(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		setIfNil(&strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		setIfNil(&strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	defaultPodSpec(&spec.Template.Spec)
	setIfNil(&spec.Replicas, 1)
	setIfNil(&spec.RevisionHistoryLimit, 10)
	spec.PodManagementPolicy = cmp.Or(spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	strategy := &spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		setIfNil(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.RollingUpdate != nil {
		setIfNil(&strategy.RollingUpdate.Partition, 0)
	}
}

func defaultDaemonSet(old, ds *appsv1.DaemonSet) {
	defaultPodSpec(&ds.Spec.Template.Spec)
	setIfNil(&ds.Spec.RevisionHistoryLimit, 10)
	ds.Spec.UpdateStrategy.Type = cmp.Or(ds.Spec.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	// A new DaemonSet keeps the template generation that it is created with, as
	// when it is restored from a backup.
	generation, _ := strconv.Atoi(ds.Annotations[appsv1.DeprecatedTemplateGeneration])
	generation = max(generation, 1)
	if old != nil {
		generation, _ = strconv.Atoi(old.Annotations[appsv1.DeprecatedTemplateGeneration])
		if !equality.Semantic.DeepEqual(old.Spec.Template, ds.Spec.Template) {
			generation++
		}
	}
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}
