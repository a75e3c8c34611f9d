package expect_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"tack.dev/tack/host/internal/kube/expect"
)

var owner = types.NamespacedName{Namespace: "ns", Name: "owner"}

// bench is a tracker whose server can lose answers, with a cache that is filled
// only on request.
type bench struct {
	*testing.T
	server  client.Client
	clock   *clocktesting.FakeClock
	tracker *expect.Tracker
	writer  *expect.Writer
	cache   []client.Object
	// answer replaces the result of a create, which happens unless dropped.
	answer  error
	dropped bool
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, clock: clocktesting.NewFakeClock(time.Unix(0, 0))}
	server := fake.NewClientBuilder().WithObjects(pod("old")).Build()
	faulty := interceptor.NewClient(server, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			if !b.dropped {
				b.must(c.Create(ctx, object))
			}
			return b.answer
		},
	})
	b.server, b.tracker = server, expect.NewTracker(faulty, server, b.clock)
	b.writer = b.tracker.For(owner)
	b.refresh()
	return b
}

func pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: name, GenerateName: "web-",
		UID: types.UID(name), Labels: map[string]string{"cached": "yes"},
	}}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) refresh() {
	list := &corev1.PodList{}
	b.must(b.server.List(b.Context(), list, client.HasLabels{"cached"}))
	b.cache = nil
	for i := range list.Items {
		b.cache = append(b.cache, &list.Items[i])
	}
}

func (b *bench) expectWait(want bool) {
	b.Helper()
	wait, err := b.tracker.Wait(b.Context(), owner, func() expect.View {
		return expect.View{Objects: b.cache, Covers: func(_ string, live metav1.Object) bool {
			return live.GetLabels()["cached"] != ""
		}}
	})
	b.must(err)
	if (wait > 0) != want {
		b.Fatalf("the wait is %s", wait)
	}
}

func (b *bench) relabel(labels map[string]string) error {
	changed, _ := b.cache[0].DeepCopyObject().(client.Object)
	changed.SetLabels(labels)
	return b.writer.Patch(b.Context(), b.cache[0], changed)
}

func TestAStaleCacheIsWaitedForHoweverLongItTakes(t *testing.T) {
	writes := map[string]func(*bench) error{
		"create": func(b *bench) error { return b.writer.Create(b.Context(), pod("new")) },
		"patch":  func(b *bench) error { return b.relabel(map[string]string{"cached": "still"}) },
		"delete": func(b *bench) error { return b.writer.Delete(b.Context(), b.cache[0]) },
		"a patch that takes the object out of the cache": func(b *bench) error { return b.relabel(nil) },
		"a create with a generated name that times out after succeeding": func(b *bench) error {
			b.answer = apierrors.NewTimeoutError("slow", 0)
			if err := b.writer.Create(b.Context(), pod("")); !apierrors.IsTimeout(err) {
				b.Errorf("got %v", err)
			}
			return nil
		},
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.must(write(b))
			for range 3 {
				b.expectWait(true)
				b.clock.Step(time.Hour)
			}
			b.refresh()
			b.expectWait(false)
		})
	}
}

func TestWhatWillNeverShowIsNotWaitedForLong(t *testing.T) {
	writes := map[string]func(*bench){
		"a create that was lost": func(b *bench) {
			b.answer, b.dropped = context.DeadlineExceeded, true
			_ = b.writer.Create(b.Context(), pod("new"))
		},
		"an object that was deleted at once": func(b *bench) {
			b.must(b.writer.Create(b.Context(), pod("new")))
			b.must(b.server.Delete(b.Context(), pod("new")))
		},
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			write(b)
			b.expectWait(true)
			b.clock.Step(expect.Patience)
			b.expectWait(false)
		})
	}
}

func TestNoWait(t *testing.T) {
	writes := map[string]func(*bench){
		"after a refusal": func(b *bench) {
			b.answer, b.dropped = apierrors.NewBadRequest("no"), true
			_ = b.writer.Create(b.Context(), pod("new"))
		},
		"for an object that is terminating": func(b *bench) {
			b.must(b.writer.Delete(b.Context(), b.cache[0]))
			b.cache[0].SetDeletionTimestamp(new(metav1.Now()))
		},
		"for an object that has a successor": func(b *bench) {
			b.must(b.writer.Delete(b.Context(), b.cache[0]))
			b.cache[0].SetUID("successor")
		},
		"for an owner that is gone": func(b *bench) {
			b.must(b.writer.Create(b.Context(), pod("new")))
			b.tracker.Forget(owner)
		},
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			write(b)
			b.expectWait(false)
		})
	}
}

func TestAPatchNamesItsObjectsUID(t *testing.T) {
	from, to := pod("old"), pod("old")
	to.Labels = nil
	patch, err := expect.Diff(from, to)
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := patch.Data(to); !strings.Contains(string(data), `"uid":"old"`) || from.UID != "old" {
		t.Errorf("the patch is %s", data)
	}
}

func TestALaterWriteDoesNotEndTheWaitForOneThatMayStillLand(t *testing.T) {
	b := newBench(t)
	b.answer, b.dropped = apierrors.NewTimeoutError("slow", 0), true
	if err := b.writer.Create(b.Context(), pod("old")); !apierrors.IsTimeout(err) {
		t.Fatalf("got %v", err)
	}
	b.must(b.relabel(map[string]string{"cached": "still"}))
	b.refresh()
	b.expectWait(true)
	b.clock.Step(expect.Patience)
	b.expectWait(false)
}
