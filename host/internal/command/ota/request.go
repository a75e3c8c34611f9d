package ota

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"tack.dev/tack/host/api/v1alpha1"
)

const pollInterval = 500 * time.Millisecond

// Request pulls images for one pod or upgrades it. If the context ends first, the methods return an error
// that says what they were waiting for.
type Request struct {
	// Pod is the pod as it was last seen. After AwaitUpgrade it is the pod's successor.
	Pod Pod

	api kubernetes.Interface
	ds  *appsv1.DaemonSet
	uid types.UID
}

// Open finds a pod. The template may have been edited a moment ago, so Open waits up to the timeout for the
// manager to update the pod's conditions.
func Open(ctx context.Context, api kubernetes.Interface, q Query, timeout time.Duration) (*Request, error) {
	for deadline := time.Now().Add(timeout); ; {
		ds, pod, err := find(ctx, api, q)
		if err != nil {
			return nil, err
		}
		r := &Request{Pod: describe(ds, pod), api: api, ds: ds, uid: pod.UID}
		if r.Pod.State != Unknown || time.Now().After(deadline) {
			return r, nil
		}
		if err := sleep(ctx); err != nil {
			return r, nil //nolint:nilerr // The caller's next step reports that the pod's state is unknown.
		}
	}
}

// Pull asks for the template's images on the pod's node. Asking while a pull is
// under way does not start a second pull.
func (r *Request) Pull(ctx context.Context) error {
	if err := r.Pod.checkPull(); err != nil {
		return fmt.Errorf("cannot pull for pod %s: %w", r.Pod.Name, err)
	}
	if r.Pod.Images == Pulling {
		return nil
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"uid": r.uid},
		"status": map[string]any{"conditions": []map[string]any{{
			"type": v1alpha1.PodImageReady, "status": corev1.ConditionFalse, "reason": nil,
			"message": v1alpha1.OTAMessagePrefix + r.Pod.Target, "lastTransitionTime": metav1.Now(),
		}}},
	})
	if err != nil {
		return err
	}
	pod, err := r.api.CoreV1().Pods(r.Pod.Namespace).Patch(ctx, r.Pod.Name, types.StrategicMergePatchType, patch,
		metav1.PatchOptions{}, "status")
	if err != nil {
		return fmt.Errorf("cannot pull for pod %s: %w", r.Pod.Name, err)
	}
	r.Pod = describe(r.ds, pod)
	return nil
}

// AwaitPull returns nil once the node has the images that Pull asked for.
func (r *Request) AwaitPull(ctx context.Context) error {
	return poll(ctx, "the pull has not ended, and goes on", func() (bool, error) {
		ds, pod, err := find(ctx, r.api, Query{Namespace: r.Pod.Namespace, Pod: r.Pod.Name})
		if err != nil {
			return false, err
		}
		r.Pod = describe(ds, pod)
		switch {
		case r.Pod.State == Unknown:
			return false, nil
		case r.Pod.State != Old:
			return false, fmt.Errorf("pod %s no longer needs the images: %w", r.Pod.Name, r.Pod.checkPull())
		case r.Pod.Images == NotRequested:
			return false, fmt.Errorf("the request was taken off pod %s; pull again", r.Pod.Name)
		case r.Pod.Images == Failed:
			return false, errors.New(r.Pod.Message)
		case r.Pod.Images == Outdated:
			return false, fmt.Errorf("the template has changed to revision %s meanwhile; pull again", r.Pod.Target)
		}
		return r.Pod.Images == Pulled, nil
	})
}

// Upgrade deletes the pod, for Kubernetes to replace.
func (r *Request) Upgrade(ctx context.Context) error {
	err := r.Pod.checkUpgrade()
	if err == nil {
		err = r.api.CoreV1().Pods(r.Pod.Namespace).Delete(ctx, r.Pod.Name,
			*metav1.NewPreconditionDeleteOptions(string(r.uid)))
	}
	if err != nil {
		return fmt.Errorf("cannot upgrade pod %s: %w", r.Pod.Name, err)
	}
	r.Pod.State = Terminating
	return nil
}

// AwaitUpgrade returns nil once the node has a new pod of the daemon that is ready and has its OTA condition.
func (r *Request) AwaitUpgrade(ctx context.Context) error {
	node := r.Pod.Node
	return poll(ctx, "the old pod is deleted, but node "+node+" has no ready one yet", func() (bool, error) {
		ds, err := getDaemonSet(ctx, r.api, r.ds.Namespace, r.ds.Name)
		if err != nil {
			return false, err
		}
		own, err := podsOf(ctx, r.api, ds, node)
		for i := range own {
			if pod := &own[i]; pod.UID != r.uid && pod.DeletionTimestamp == nil {
				r.Pod = describe(ds, pod)
				return r.Pod.Ready && r.Pod.State != Unknown, nil
			}
		}
		return false, err
	})
}

// poll calls done until it returns true or fails. A broken connection is not a failure, because the daemon
// that is being upgraded may be what provides the network.
func poll(ctx context.Context, waiting string, done func() (bool, error)) error {
	for {
		ok, err := done()
		if ok || err != nil && ctx.Err() == nil && !isOutage(err) {
			return err
		}
		if err := sleep(ctx); err != nil {
			return fmt.Errorf("%w: %s", err, waiting)
		}
	}
}

func isOutage(err error) bool {
	_, network := errors.AsType[*url.Error](err)
	return network || apierrors.IsServiceUnavailable(err)
}

// sleep waits for pollInterval. If the context ends first, sleep returns the cause.
func sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
