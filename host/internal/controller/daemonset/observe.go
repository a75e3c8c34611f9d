package daemonset

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/quota"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// observe returns a snapshot. If the caches are behind, it returns the longest time to wait for them instead.
func (r *reconciler) observe(
	ctx context.Context, cached *metav1.PartialObjectMetadata, memory *memory,
) (*snapshot, time.Duration, error) {
	name := client.ObjectKeyFromObject(cached)
	if wait := memory.recordPendingUntil.Sub(r.Clock.Now()); wait > 0 {
		return nil, min(wait, expect.Patience), nil
	}
	if memory.hash == "" || !sameSpec(memory.read, cached) {
		if err := r.read(ctx, name, memory); err != nil {
			return nil, 0, err
		}
		if !sameSpec(memory.read, cached) {
			return nil, expect.Patience, nil
		}
	}
	s := &snapshot{
		ds:   &appsv1.DaemonSet{ObjectMeta: cached.ObjectMeta, Spec: memory.read.Spec},
		hash: memory.hash, generation: memory.generation,
		failure:   r.WriteFailures(cached).Update.String(),
		revisions: memory.revisions, watch: &memory.watch, specs: memory.specs, unseenSince: memory.readSince,
	}

	matching, err := r.pods.List(ctx, name, follow.Scope{Labels: memory.selector.String()})
	if err != nil {
		return nil, 0, err
	}
	s.pods = slices.DeleteFunc(matching, func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, s.ds) })
	controller.RecordSize(ctx, len(s.pods))
	wait, err := r.AwaitWrites(ctx, s.ds, func() expect.View { return s.view(memory.selector) })
	if err != nil || wait > 0 {
		return nil, wait, err
	}

	if IsSteered(s.ds) {
		if s.policyPlugins, err = r.PolicyPlugins(ctx, s.ds); err != nil {
			return nil, 0, err
		}
	}
	s.nodes, err = nodes.List(ctx, r.Cache)
	if err != nil {
		return nil, 0, err
	}
	stored := s.storedStatus()
	memory.memos = memory.memos.renew(daemon.MemoSize(stored.Rollout, len(s.pods)))
	s.memos = memory.memos
	s.quotas, err = r.Quotas(ctx, s.ds, stored.Rollout)
	if err != nil {
		return nil, 0, err
	}
	if err := r.observePulls(ctx, s); err != nil {
		return nil, 0, err
	}
	if s.results, err = r.Results(ctx, s.ds, rollout.Load(stored, s.revisions).Last); err != nil {
		return nil, 0, err
	}
	s.now = r.Clock.Now()
	s.server = r.Admission(ctx, s.ds, s.now)
	s.budgets, err = r.Budgets(ctx, s.ds, disruption.Workload{Kind: ownKind, Pods: s.pods}, s.now)
	return s, 0, err
}

func sameSpec(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration()
}

// read fetches the DaemonSet's spec into memory. If Kubernetes has seen that spec, read also fetches the
// revisions and finds the template's hash. If not, Kubernetes' next status update queues another reconcile.
func (r *reconciler) read(ctx context.Context, name client.ObjectKey, into *memory) error {
	ds := &appsv1.DaemonSet{}
	if err := r.Live.Get(ctx, name, ds); err != nil {
		return fmt.Errorf("read the DaemonSet: %w", err)
	}
	selector, err := metav1.LabelSelectorAsSelector(ds.Spec.Selector)
	if err != nil {
		return fmt.Errorf("read the DaemonSet's selector: %w", err)
	}
	since := r.Clock.Now()
	if into.read != nil && sameSpec(into.read, ds) {
		since = into.readSince
	}
	*into = memory{
		read: ds, selector: selector, generation: ds.Annotations[appsv1.DeprecatedTemplateGeneration],
		readSince: since, watch: into.watch,
	}
	ds.ManagedFields, ds.Annotations = nil, nil
	if ds.Status.ObservedGeneration < ds.Generation {
		return nil
	}

	revisions := &appsv1.ControllerRevisionList{}
	err = r.Live.List(ctx, revisions, client.InNamespace(name.Namespace),
		client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return fmt.Errorf("list the DaemonSet's revisions: %w", err)
	}
	into.specs = map[string]*corev1.PodSpec{}
	for i := range revisions.Items {
		if native := &revisions.Items[i]; metav1.IsControlledBy(native, ds) {
			into.revisions = append(into.revisions, recordMetadata(native))
			if template := revision.NativeTemplate(native); template != nil {
				into.specs[native.Name] = quota.Strip(&template.Spec)
			}
		}
	}
	into.hash = currentHash(ds, revisions.Items)
	if into.hash == "" {
		return fmt.Errorf("no ControllerRevision holds the template of DaemonSet %s yet", name)
	}
	return nil
}

// recordMetadata returns only the metadata needed to read and replace a revision's rollout record. The full
// metadata can be large, because Kubernetes copies all of the DaemonSet's annotations to each revision.
func recordMetadata(native metav1.Object) *metav1.PartialObjectMetadata {
	metadata := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: native.GetNamespace(), Name: native.GetName(), ResourceVersion: native.GetResourceVersion(),
	}}
	metadata.SetGroupVersionKind(controller.RevisionKind)
	rollout.Mark(metadata, rollout.RecordOf(native))
	return metadata
}

// currentHash returns the hash of the latest revision that holds the template. A
// hash that Tack computed itself could differ from the cluster's.
func currentHash(ds *appsv1.DaemonSet, revisions []appsv1.ControllerRevision) (hash string) {
	var latest int64
	for i := range revisions {
		native := &revisions[i]
		if metav1.IsControlledBy(native, ds) && native.Revision >= latest &&
			equality.Semantic.DeepEqual(revision.NativeTemplate(native), &ds.Spec.Template) {
			hash, latest = hashOf(native), native.Revision
		}
	}
	return hash
}

func (s *snapshot) view(selector labels.Selector) expect.View {
	objects := append(expect.Objects(s.pods), s.ds)
	return expect.View{Objects: objects, Covers: func(kind string, live metav1.Object) bool {
		return kind == ownKind.Kind || metav1.IsControlledBy(live, s.ds) &&
			selector.Matches(labels.Set(live.GetLabels()))
	}}
}

// scopes lists the cached objects that may be stale when a manager has just started. Pods are not among them,
// because their watch begins with a consistent list.
func (s *snapshot) scopes() []controller.Scope {
	return []controller.Scope{
		controller.SelfScope(ownKind, s.ds), {Kind: controller.NodeKind, Seen: expect.Objects(s.nodes)},
	}
}

// observePulls lists the pre-pull Jobs from the API server, because they are too rare to be worth a cache.
// The Jobs' pods are watched for as long as a pull is requested.
func (r *reconciler) observePulls(ctx context.Context, s *snapshot) (err error) {
	name := client.ObjectKeyFromObject(s.ds)
	if !hasStrategy(s.ds, v1alpha1.DaemonSetOTA) || !slices.ContainsFunc(s.pods, s.wantsPull) {
		r.pullPods.Stop(name)
		return nil
	}
	ours := labels.Set{v1alpha1.LabelPrePull: string(s.ds.UID)}
	s.pullPods, err = r.pullPods.List(ctx, name, follow.Scope{Labels: ours.String()})
	if err != nil {
		return err
	}
	jobs := &metav1.PartialObjectMetadataList{}
	jobs.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("JobList"))
	if err := r.Live.List(ctx, jobs, client.InNamespace(name.Namespace), client.MatchingLabels(ours)); err != nil {
		return fmt.Errorf("list the pre-pull Jobs: %w", err)
	}
	s.jobs = jobs.Items
	return nil
}
