// Package registry pairs each kind with its controller, for everything that runs controllers.
package registry

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/cloneset"
	"tack.dev/tack/host/internal/controller/containerrecreate"
	"tack.dev/tack/host/internal/controller/daemonset"
	"tack.dev/tack/host/internal/controller/extendeddaemonset"
	"tack.dev/tack/host/internal/controller/rolloutgroup"
	"tack.dev/tack/host/internal/controller/rolloutpolicy"
	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/kinds"
)

// Constructor makes a controller, and asks for its indexes and watches.
type Constructor = func(controller.Env) (reconcile.Reconciler, error)

// Constructors has the controller of each kind.
var Constructors = map[*kinds.Kind]Constructor{
	kinds.UnitedDeployment:         uniteddeployment.New,
	kinds.StatefulSet:              statefulset.New,
	kinds.CloneSet:                 cloneset.New,
	kinds.RolloutGroup:             rolloutgroup.New,
	kinds.ExtendedDaemonSet:        extendeddaemonset.New,
	kinds.DaemonSet:                daemonset.New,
	kinds.ContainerRecreateRequest: containerrecreate.New,
}

// Controller is a controller under its name. Tests wrap New to inject faults.
type Controller struct {
	Name string
	// Kind is that of the objects that the controller reconciles.
	Kind string
	New  Constructor
}

// All returns every controller.
func All() []Controller { return For(kinds.All) }

// For returns the controllers of the given kinds, and the one that keeps the status of RolloutPolicies.
func For(enabled []*kinds.Kind) (all []Controller) {
	for _, kind := range enabled {
		all = append(all, Controller{kind.ShortName, kind.Kind, Constructors[kind]})
	}
	policies := func(env controller.Env) (reconcile.Reconciler, error) { return rolloutpolicy.New(env, enabled) }
	return append(all, Controller{"policy", v1alpha1.KindRolloutPolicy, policies})
}

// CacheLabels gives, for each kind that is cached only in part, the label that
// an object needs to be in the cache.
func CacheLabels() map[client.Object]string {
	return map[client.Object]string{
		&appsv1.Deployment{}:            v1alpha1.LabelSubsetName,
		&appsv1.StatefulSet{}:           v1alpha1.LabelSubsetName,
		&appsv1.ControllerRevision{}:    v1alpha1.LabelManaged,
		&corev1.Pod{}:                   v1alpha1.LabelManaged,
		&corev1.PodTemplate{}:           v1alpha1.LabelManaged,
		&corev1.PersistentVolumeClaim{}: v1alpha1.LabelManaged,
	}
}
