package drains

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// race is a loop of evictions that competes with a workload's rollouts.
type race struct {
	*app
	// pods is the latest that the watch has shown, and peak is the most of them that were down together.
	pods atomic.Pointer[[]*corev1.Pod]
	peak atomic.Int32
	// finish waits until the watch has caught up.
	finish func()
}

func newRace(a *app) *race {
	r := &race{app: a}
	r.pods.Store(new(pointers(a.Pods())))
	r.finish = a.WatchPods(func(all []*corev1.Pod) error {
		r.pods.Store(&all)
		r.peak.Store(max(r.peak.Load(), int32(a.size()-count(all, isServing))))
		return nil
	})
	return r
}

// roll rolls out an image against the loop. It stops early if two pods are down.
func (r *race) roll(image string) {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { r.evictUpdated(ctx, image) })
	r.setImage(image)
	r.Eventually(func() error {
		if updated := count(*r.pods.Load(), servesImage(image)); updated < r.size() && r.peak.Load() < 2 {
			return fmt.Errorf("%d pods serve %s", updated, image)
		}
		return nil
	})
}

// evictUpdated asks for an eviction whenever a budget changes, which is also when the rollout acts, and on a
// timer besides. It picks updated pods, so that the rollout must take every old pod itself. It would often
// starve the rollout, so it lets the rollout have a turn after each eviction that succeeds.
func (r *race) evictUpdated(ctx context.Context, image string) {
	changes, err := r.Client.PolicyV1().PodDisruptionBudgets(r.NS).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		r.Error(err)
		return
	}
	defer changes.Stop()
	events := changes.ResultChan()
	for yieldAt := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(200 * time.Millisecond):
		case _, open := <-events:
			if !open {
				events = nil
			}
		}
		all := *r.pods.Load()
		old := count(all, func(pod *corev1.Pod) bool { return imageOf(pod) != image })
		victims := slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool { return !servesImage(image)(pod) })
		if old == 0 || len(victims) == 0 || old == yieldAt && count(all, isServing) == r.size() {
			continue
		}
		// The request must be answered even if the rollout ends meanwhile, or the audit log shows a failure.
		if r.Evict(r.Context(), victims[rand.N(len(victims))]) == http.StatusCreated {
			yieldAt = old
		}
	}
}

// wantOneDownAtMost rolls out images until the loop has both won and lost some races.
func wantOneDownAtMost(a *app) {
	r, version := newRace(a), 1
	a.Eventually(func() error {
		version++
		image := fmt.Sprint("store:", version)
		r.roll(image)
		if r.peak.Load() > 1 {
			return nil
		}
		a.awaitImage(image)
		if codes := a.Evictions(); codes[http.StatusCreated] < 2 || codes[http.StatusTooManyRequests] < 2 {
			return fmt.Errorf("the loop's evictions got only %v", codes)
		}
		return nil
	})
	r.finish()
	if peak := r.peak.Load(); peak != 1 {
		a.Errorf("%d pods were down together", peak)
	}
	a.Logf("in %d rollouts, the loop's evictions got %v", version-1, a.Evictions())
}

// addBudgetOfOne lets one pod be down. Kubernetes can count a daemon's pods only against a number.
func (a *app) addBudgetOfOne() {
	a.Helper()
	limit := "maxUnavailable: 1"
	if a.kind.daemon {
		limit = fmt.Sprint("minAvailable: ", a.size()-1)
	}
	a.addBudget("store", limit)
	a.awaitBudgets(a.size(), 1)
}

func TestARolloutAndEvictionsShareAUsersBudget(t *testing.T) {
	forEach(t, everyKind, spec{perZone: 2}, func(a *app) {
		a.addBudgetOfOne()
		wantOneDownAtMost(a)
	})
}

func TestARolloutAndEvictionsShareMaxUnavailableUnderGovern(t *testing.T) {
	forEach(t, []*kind{group, statefulSet, inPlace}, spec{perZone: 2, drains: v1alpha1.DrainsGovern}, func(a *app) {
		a.awaitBudgets(a.size(), 1)
		wantOneDownAtMost(a)
	})
}

// This shows that the race is close enough to catch a rollout that does not spend the budget.
func TestARolloutThatIgnoresTheBudgetOverspendsIt(t *testing.T) {
	forEach(t, everyKind, spec{perZone: 2, budgets: v1alpha1.BudgetsIgnore}, func(a *app) {
		a.addBudgetOfOne()
		r, version := newRace(a), 1
		a.Eventually(func() error {
			version++
			if r.roll(fmt.Sprint("store:", version)); r.peak.Load() < 2 {
				return errors.New("two pods have not been down together")
			}
			return nil
		})
		a.Logf("two pods were down together in rollout %d", version-1)
	})
}
