package containerrecreate

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/pods"
)

func TestAPlanFromAnOldCopyKeepsTheAgentsRecord(t *testing.T) {
	w := newWorld(t, "").start()
	scheme := runtime.NewScheme()
	w.must(v1alpha1.AddToScheme(scheme))
	server := fake.NewClientBuilder().WithScheme(scheme).WithObjects(w.crr).WithStatusSubresource(w.crr).Build()
	r := &reconciler{Base: controller.NewBase(controller.Env{Client: server, Events: &events.FakeRecorder{}}, ownKind)}
	live := w.crr.DeepCopy()
	live.Status.Agent.Stops = []v1alpha1.ContainerStop{{Name: "a", Attempts: 1}}
	w.must(server.Status().Update(t.Context(), live))

	a, err := plan(t.Context(), w.engine, &w.exit("b").snapshot)
	w.must(err)
	err = r.apply(t.Context(), &w.snapshot, a)

	w.must(server.Get(t.Context(), client.ObjectKeyFromObject(live), live))
	if !apierrors.IsConflict(err) || len(live.Status.Agent.Stops) != 1 {
		t.Errorf("got %v, and the agent's record is %+v", err, live.Status.Agent)
	}
}

// cluster has a world's request and pod on an API server whose writes to pods can fail.
type cluster struct {
	*world
	*reconciler
	ctx    context.Context
	events chan string
	// podError fails the writes to the pod, and statusError those to its status.
	podError, statusError error
}

func newCluster(t *testing.T, w *world) *cluster {
	c := &cluster{world: w, ctx: t.Context(), events: make(chan string, 100)}
	scheme := runtime.NewScheme()
	w.must(errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)))
	w.pod.Namespace = w.crr.Namespace
	server := fake.NewClientBuilder().WithScheme(scheme).WithObjects(w.crr, w.pod).WithStatusSubresource(w.crr).
		WithInterceptorFuncs(interceptor.Funcs{
			Patch: func(
				ctx context.Context, to client.WithWatch, o client.Object, p client.Patch, opts ...client.PatchOption,
			) error {
				if _, ok := o.(*corev1.Pod); ok && c.podError != nil {
					return c.podError
				}
				return to.Patch(ctx, o, p, opts...)
			},
			SubResourcePatch: func(
				ctx context.Context, to client.Client, sub string, o client.Object, p client.Patch,
				opts ...client.SubResourcePatchOption,
			) error {
				if _, ok := o.(*corev1.Pod); ok && c.statusError != nil {
					return c.statusError
				}
				return to.SubResource(sub).Patch(ctx, o, p, opts...)
			},
		}).Build()
	c.reconciler = &reconciler{Base: controller.NewBase(controller.Env{
		Client: server, Live: server, Shared: controller.Shared{Clock: clocktesting.NewFakeClock(w.now)},
		Events: &events.FakeRecorder{Events: c.events},
	}, ownKind)}
	return c
}

// pass makes one pass, and then reads the request and the pod back. A request that is gone is nil.
func (c *cluster) pass() error {
	key, s := client.ObjectKeyFromObject(c.crr), &snapshot{crr: &request{}}
	c.must(c.Live.Get(c.ctx, key, s.crr))
	if isOver(s.crr) {
		c.must(c.observe(c.ctx, s))
	} else {
		s.now, s.pod = c.now, c.pod
	}
	a, err := plan(c.ctx, c.engine, s)
	c.must(err)
	err = c.reconciler.apply(c.ctx, s, a)
	podKey := client.ObjectKeyFromObject(c.pod)
	c.crr, c.pod = &request{}, &corev1.Pod{}
	c.must(c.Live.Get(c.ctx, podKey, c.pod))
	if missing := c.Live.Get(c.ctx, key, c.crr); apierrors.IsNotFound(missing) {
		c.crr = nil
	} else {
		c.must(missing)
	}
	return err
}

var (
	errRefused = apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New("a webhook says no"))
	errAway    = apierrors.NewServiceUnavailable("try later")
)

func TestOnlyARefusedRecordLetsACancelledRequestGo(t *testing.T) {
	for name, tc := range map[string]struct {
		podError, statusError error
		gone                  bool
	}{
		"the record is refused":        {podError: errRefused, gone: true},
		"the record fails for a while": {podError: errAway},
		"the hold is refused too":      {podError: errRefused, statusError: errRefused},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, newWorld(t, "strategy: {unreadyGracePeriodSeconds: 0}").start())
			c.podError, c.statusError = tc.podError, tc.statusError
			c.must(c.Client.Delete(c.ctx, c.crr))
			err := c.pass()
			c.check((err == nil) == tc.gone && (c.crr == nil) == tc.gone, "it goes, or is tried again")
			c.check(c.held() == (tc.statusError != nil), "the hold is dropped if it can be")
			c.check(len(c.events) == 1 && strings.HasPrefix(<-c.events, "Warning WriteFailed"), "there is a warning")
		})
	}
}

func TestARecordIsWithdrawnAfterAFailedWriteInTheLastPass(t *testing.T) {
	c := newCluster(t, newWorld(t, "activeDeadlineSeconds: 10").start())
	c.now, c.podError = epoch.Add(10*time.Second), errAway
	c.must(c.pass())
	c.want("Completed/DeadlineExceeded a=Failed b=Failed [a b]")
	c.check(len(pods.Requested(c.pod)) == 2, "the record is still there")
	c.podError = nil
	c.must(c.pass())
	c.check(len(pods.Requested(c.pod)) == 0 && len(c.crr.Finalizers) == 0, "a crash will count as one")
}
