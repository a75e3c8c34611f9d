package containerrecreate

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/follow"
	"tack.dev/tack/host/internal/kube/stored"
)

// snapshot is everything that plan may read. plan must not modify any of it.
type snapshot struct {
	now time.Time
	crr *request
	// unreadable is why a part of the request could not be decoded.
	unreadable error
	// pod is read after the request, so it is at least as new as the pod that the agent saw when it recorded
	// a stop. pod and node are nil if they do not exist.
	pod  *corev1.Pod
	node *corev1.Node
	// queue holds the requests for the same pod. It is filled only while crr is Pending.
	queue []*request
	// policyPlugins are the plugins that RolloutPolicies add.
	policyPlugins []v1alpha1.PluginReference
}

// isOver reports whether a request has finished or is being deleted, and so may stop no more containers.
func isOver(crr *request) bool {
	return crr.Status.CompletionTime != nil || crr.DeletionTimestamp != nil
}

// needsPodCleanUp reports whether a request that is over may have something to undo on its pod.
func needsPodCleanUp(crr *request) bool {
	return slices.Contains(crr.Finalizers, v1alpha1.FinalizerRecreateUnready) ||
		slices.Contains(crr.Finalizers, v1alpha1.FinalizerRequestedRestarts)
}

// observe fills in the rest of a snapshot that has its request.
func (r *reconciler) observe(ctx context.Context, s *snapshot) (err error) {
	defer func() { s.now = r.Clock.Now() }()
	crr := s.crr
	if crr.Spec.PodName == "" || (isOver(crr) && !needsPodCleanUp(crr)) {
		return nil
	}
	if !isOver(crr) {
		if s.policyPlugins, err = r.PolicyPlugins(ctx, crr); err != nil {
			return err
		}
		scope := follow.Scope{Fields: fields.OneTermEqualSelector("metadata.name", crr.Spec.PodName).String()}
		if _, err := r.pods.List(ctx, client.ObjectKeyFromObject(crr), scope); err != nil {
			return err
		}
	}
	pod := &corev1.Pod{}
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: crr.Namespace, Name: crr.Spec.PodName}, pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	s.pod = pod
	if isOver(crr) || pod.Spec.NodeName == "" {
		return nil
	}
	s.node, err = r.node(ctx, pod.Spec.NodeName)
	if err != nil || crr.Status.Phase != v1alpha1.RecreatePending {
		return err
	}

	s.queue, err = queue(ctx, r.Cache, crr, byPod)
	aboutToStart := err == nil && requestAhead(crr, s.queue) == nil && crr.Status.Agent != nil
	if aboutToStart {
		// The cache may not show yet that another request has just started.
		s.queue, err = queue(ctx, r.Live, crr, "spec.podName")
	}
	return err
}

// node returns nil only if the API server confirms that there is no such node.
func (r *reconciler) node(ctx context.Context, name string) (*corev1.Node, error) {
	node := &corev1.Node{}
	err := r.Cache.Get(ctx, client.ObjectKey{Name: name}, node)
	if apierrors.IsNotFound(err) {
		err = r.Live.Get(ctx, client.ObjectKey{Name: name}, node)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return node, nil
}

// queue lists the requests for the same pod as crr. field is the index or field selector for the pod's name.
func queue(ctx context.Context, from client.Reader, crr *request, field string) ([]*request, error) {
	list := stored.NewList(ownKind)
	err := from.List(ctx, list, client.InNamespace(crr.Namespace), client.MatchingFields{field: crr.Spec.PodName})
	if err != nil {
		return nil, fmt.Errorf("list the requests for pod %s: %w", crr.Spec.PodName, err)
	}
	requests := make([]*request, len(list.Items))
	for i := range list.Items {
		requests[i] = decode(&list.Items[i])
	}
	return requests, nil
}
