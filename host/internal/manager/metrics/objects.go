package metrics

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/stored"
)

// listTimeout bounds a scrape's wait for caches that are still filling.
const listTimeout = 2 * time.Second

func workloadDesc(name, help string, more ...string) *prometheus.Desc {
	return newDesc(name, help, append([]string{"kind", "namespace", "name"}, more...)...)
}

var (
	leader        = newDesc("tack_leader", "1 on the manager that writes.")
	workloadState = workloadDesc("tack_workload_state", "Always 1, for the condition that is True and its reason.",
		"state", "reason")
	workloadPods = workloadDesc("tack_workload_pods", "Pods that a workload wants, has ready and has updated.",
		"count")
	workloadLag   = workloadDesc("tack_workload_unobserved", "1 if the status does not describe the spec yet.")
	strategyReady = workloadDesc("tack_strategy_ready",
		"1 if every plugin of a workload serves and its answers are accepted.", "reason")
	rolloutPhase = workloadDesc("tack_rollout_phase", "1 for the phase that a rollout is in, and 0 for the others.",
		"phase")
	rolloutStart = workloadDesc("tack_rollout_start_time_seconds",
		"When the running rollout, or else the last, began.")
	rolloutCause = workloadDesc("tack_rollout_cause", "Always 1, for the cause of a rollout's phase, if it has one.",
		"cause")
	undosOwed      = workloadDesc("tack_undos_owed", "Actions that Tack has yet to undo.")
	undosFailing   = workloadDesc("tack_undos_failing", "Owed undos whose last attempt has failed.")
	drainsGoverned = workloadDesc("tack_drains_governed",
		"1 if Tack governs a workload's node drains, and 0 if it is asked to but cannot.")
	drainPods = workloadDesc("tack_drain_pods",
		"Pods that drains may choose from, that they may evict now, and that they wait for.", "count")
	pluginReady = newDesc("tack_plugin_ready", "1 if the version in a Plugin's spec is serving.", "plugin", "reason")
	recreations = newDesc("tack_container_recreate_requests", "ContainerRecreateRequests that exist, by phase.",
		"namespace", "phase")

	phases = []v1alpha1.RolloutPhase{
		v1alpha1.RolloutProgressing, v1alpha1.RolloutHolding, v1alpha1.RolloutPaused, v1alpha1.RolloutAborted,
		v1alpha1.RolloutComplete,
	}
)

// Objects reports the Plugins, and the workloads of the given kinds, from the
// controllers' caches. Until elected is closed it reports only tack_leader, so
// that a sum over several managers counts each object once.
func Objects(cache client.Reader, enabled []*kinds.Kind, elected <-chan struct{}) Collector {
	return func(out chan<- prometheus.Metric) {
		select {
		case <-elected:
			gauge(out, leader, 1)
		default:
			gauge(out, leader, 0)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
		defer cancel()
		s := scrape{ctx, cache, out}
		s.plugins()
		for _, kind := range enabled {
			s.workloads(kind)
			if extra := extraMetrics[kind]; extra != nil {
				extra(s)
			}
		}
	}
}

// scrape is one run of the collector.
type scrape struct {
	ctx   context.Context //nolint:containedctx // It lives no longer than one call.
	cache client.Reader
	out   chan<- prometheus.Metric
}

// extraMetrics holds the metrics that are specific to one kind.
var extraMetrics = map[*kinds.Kind]func(scrape){
	kinds.ExtendedDaemonSet:        scrape.datadogMetrics,
	kinds.ContainerRecreateRequest: scrape.recreateRequests,
}

// list returns the cached objects of one of Tack's kinds. It returns nothing
// while the cache is syncing, which the probes and the log report.
func (s scrape) list(kind string) []unstructured.Unstructured {
	list := stored.NewList(kind)
	_ = s.cache.List(s.ctx, list, client.UnsafeDisableDeepCopy)
	return list.Items
}

// each visits the objects of one of Tack's kinds. It also visits an object that
// cannot be fully decoded, because the object's status reports that problem.
func each[T any, P interface {
	*T
	client.Object
}](s scrape, kind string, visit func(P)) {
	for _, item := range s.list(kind) {
		object := P(new(T))
		_ = stored.Decode(&item, object)
		visit(object)
	}
}

func (s scrape) plugins() {
	each(s, v1alpha1.KindPlugin, func(p *v1alpha1.Plugin) {
		if c := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady); c != nil {
			gauge(s.out, pluginReady, oneIf(c.Status == metav1.ConditionTrue), p.Name, c.Reason)
		}
	})
}

// workloads reports the metrics that all kinds with rollouts share.
func (s scrape) workloads(kind *kinds.Kind) {
	switch {
	case kind.IsNative():
		s.nativeWorkloads(kind)
	case kind.RollsOut():
		for _, item := range s.list(kind.Kind) {
			object := kind.Empty()
			_ = stored.Decode(&item, object)
			w := kinds.Of(object)
			id := s.workload(kind.Kind, object, w.Status)
			gauge(s.out, workloadPods, w.Pods.Desired, id.with("desired")...)
			gauge(s.out, workloadPods, w.Pods.Ready, id.with("ready")...)
			gauge(s.out, workloadPods, w.Pods.Updated, id.with("updated")...)
		}
	}
}

// nativeWorkloads leaves the counts of pods to kube-state-metrics, as Tack caches only the
// metadata of native objects.
func (s scrape) nativeWorkloads(kind *kinds.Kind) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	_ = s.cache.List(s.ctx, list, client.UnsafeDisableDeepCopy)
	for _, object := range list.Items {
		if object.Annotations[v1alpha1.AnnotationStatus] != "" {
			s.workload(kind.Kind, &object, kinds.NativeStatus(&object))
		}
	}
}

// recreateRequests reports only counts, because requests are numerous and
// short-lived.
func (s scrape) recreateRequests() {
	counts := map[[2]string]int{}
	each(s, v1alpha1.KindContainerRecreateRequest, func(r *v1alpha1.ContainerRecreateRequest) {
		phase := r.Status.Phase
		switch {
		case phase == "":
			phase = v1alpha1.RecreatePending
		case phase != v1alpha1.RecreateCompleted:
		case meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionReady):
			phase = v1alpha1.RecreateSucceeded
		default:
			phase = v1alpha1.RecreateFailed
		}
		counts[[2]string{r.Namespace, string(phase)}]++
	})
	for labels, count := range counts {
		gauge(s.out, recreations, count, labels[:]...)
	}
}

// identity is the values of the labels that name a workload.
type identity []string

func (id identity) with(more ...string) []string { return slices.Concat(id, more) }

// workload reports what every kind has in its status.
func (s scrape) workload(kind string, object metav1.Object, recorded *v1alpha1.WorkloadStatus) identity {
	id := identity{kind, object.GetNamespace(), object.GetName()}
	gauge(s.out, workloadLag, oneIf(recorded.ObservedGeneration < object.GetGeneration()), id...)
	if c := status.State(recorded); c != nil {
		gauge(s.out, workloadState, 1, id.with(c.Type, c.Reason)...)
	}
	if c := meta.FindStatusCondition(recorded.Conditions, v1alpha1.ConditionStrategyReady); c != nil {
		gauge(s.out, strategyReady, oneIf(c.Status == metav1.ConditionTrue), id.with(c.Reason)...)
	}
	if c := meta.FindStatusCondition(recorded.Conditions, v1alpha1.ConditionDrainsGoverned); c != nil {
		gauge(s.out, drainsGoverned, oneIf(c.Status == metav1.ConditionTrue), id...)
	}
	if drains := recorded.Drains; drains != nil {
		gauge(s.out, drainPods, drains.Evictable, id.with("evictable")...)
		gauge(s.out, drainPods, drains.Allowed, id.with("allowed")...)
		gauge(s.out, drainPods, drains.Blocked, id.with("blocked")...)
	}
	if recorded.Rollout != nil {
		s.rollout(id, recorded.Rollout)
	}
	return id
}

func (s scrape) rollout(id identity, r *v1alpha1.Rollout) {
	for _, phase := range phases {
		gauge(s.out, rolloutPhase, oneIf(phase == r.Phase), id.with(string(phase))...)
	}
	if r.Cause != "" {
		gauge(s.out, rolloutCause, 1, id.with(string(r.Cause))...)
	}
	if r.Started != nil {
		gauge(s.out, rolloutStart, r.Started.Unix(), id...)
	}
	var owed, failing int
	for i := range r.Preparations {
		p := &r.Preparations[i]
		// An undo still counts as failing during its retry, or each retry would reset an alert's timer.
		isRetry := p.Phase == v1alpha1.PreparationUndoing && p.Attempts > 1
		owed += oneIf(p.OwesUndo)
		failing += oneIf(isRetry || p.Phase == v1alpha1.PreparationUndoFailed)
	}
	gauge(s.out, undosOwed, owed, id...)
	gauge(s.out, undosFailing, failing, id...)
}
