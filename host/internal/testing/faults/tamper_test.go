package faults_test

import (
	"context"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/testing/faults"
)

// order is the order in which consecutive seeds use the kinds.
var order = []string{"ud", "asts", "eds", "ds", "crr", "rg", "clone"}

func TestTheCheckerNoticesAMissingSafeguard(t *testing.T) {
	cases := []struct {
		name, kind string
		tamper     faults.Tamper
		broken     faults.Invariant
	}{
		{"expectations", "eds", withoutExpectations, faults.OnePod},
		{"expectations", "asts", withoutExpectations, faults.Budget},
		{"expectations", "ds", withoutExpectations, faults.Budget},
		{"budget cut", "asts", withoutBudgetCut, faults.Budget},
		{"budget cut", "eds", withoutBudgetCut, faults.Budget},
		{"budget cut", "ds", withoutBudgetCut, faults.Budget},
		{"budget cut", "rg", withoutBudgetCut, faults.Budget},
		{"budget cut", "clone", withoutBudgetCut, faults.Budget},
		{"expectations", "clone", withoutExpectations, faults.OnePod},
		{"dry runs", "clone", withoutDryRuns, faults.InService},
		{"catch-up", "eds", withoutCatchUp, faults.OnePod},
		{"write-ahead", "crr", withoutWriteAhead, faults.OneStop},
		{"status", "asts", withoutStatus, faults.WriteAhead},
		{"retention", "asts", misreading(`"Retain"`, `"Delete"`), faults.HandsOff},
		{"live reads", "asts", withoutLiveReads, faults.HandsOff},
		{"dry runs", "asts", withoutDryRuns, faults.InService},
		{"dry runs", "eds", withoutDryRuns, faults.InService},
		{"dry runs", "ds", withoutDryRuns, faults.InService},
		{"hooks", "asts", misreading(`"labelsHandler":{[^}]*}`, `"labelsHandler":{}`), faults.Hooks},
		{"equality", "asts", misreading(`"name":"app"`, `"name":"app","tty":true`), faults.Cause},
		{"timers", "eds", withoutTimers, faults.Converges},
		{"restraint", "ud", withoutRestraint, faults.Quiet},
	}
	for _, tc := range cases {
		t.Run(tc.kind+" without "+tc.name, func(t *testing.T) {
			t.Parallel()
			wantBroken(t, tc.kind, tc.broken, "", func(seed uint64) faults.Result {
				return faults.Play(seed, tc.tamper)
			})
		})
	}
}

// wantBroken plays a kind's histories until one breaks the invariant with a
// detail that matches the pattern. It then checks that the same seed passes
// without tampering.
func wantBroken(
	t *testing.T, kind string, invariant faults.Invariant, pattern string, play func(uint64) faults.Result,
) {
	t.Helper()
	detail := regexp.MustCompile(pattern)
	for seed := uint64(slices.Index(order, kind)); seed < 20_000; seed += uint64(len(order)) {
		result := play(seed)
		if v := result.Violation; v == nil || v.Invariant != invariant || !detail.MatchString(v.Detail) {
			continue
		}
		t.Logf("seed %d: %s", seed, result.Violation.Detail)
		if result.Kind != kind || faults.Play(seed, nil).Violation != nil {
			t.Errorf("seed %d is of kind %s, or fails with the safeguard too", seed, result.Kind)
		}
		return
	}
	t.Errorf("no history breaks %q", invariant)
}

// withoutExpectations makes a controller forget its writes after each
// reconcile.
func withoutExpectations(kind registry.Controller) registry.Controller {
	return afterEachReconcile(kind, func(p reconciled) {
		writes := reflect.ValueOf(p.reconciler).Elem().FieldByName("writes").UnsafePointer()
		(*expect.Tracker)(writes).Forget(p.request.NamespacedName)
	})
}

// reconciled describes a reconcile that has just returned.
type reconciled struct {
	env        controller.Env
	reconciler reconcile.Reconciler
	request    reconcile.Request
	result     *reconcile.Result
}

func afterEachReconcile(kind registry.Controller, then func(reconciled)) registry.Controller {
	build := kind.New
	kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
		inner, err := build(env)
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			result, err := inner.Reconcile(ctx, request)
			then(reconciled{env, inner, request, &result})
			return result, err
		}), err
	}
	return kind
}

func withEnv(kind registry.Controller, change func(*controller.Env)) registry.Controller {
	build := kind.New
	kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
		change(&env)
		return build(env)
	}
	return kind
}

// withoutBudgetCut shows a controller a budget so large that it limits nothing.
func withoutBudgetCut(kind registry.Controller) registry.Controller {
	return showing(misreading(`"maxUnavailable":[^,}]+`, `"maxUnavailable":100`)(kind), func(object client.Object) {
		if ds, ok := object.(*metav1.PartialObjectMetadata); ok {
			metav1.SetMetaDataAnnotation(&ds.ObjectMeta, v1alpha1.AnnotationMaxUnavailable, "100")
		}
	})
}

// misreading shows a controller another spec than its workload has.
func misreading(pattern, replacement string) faults.Tamper {
	part := regexp.MustCompile(pattern)
	return rewriting("spec", func(spec string) string { return part.ReplaceAllString(spec, replacement) })
}

// rewriting changes the JSON of a workload's spec or status as a controller reads it.
func rewriting(field string, rewrite func(string) string) faults.Tamper {
	return func(kind registry.Controller) registry.Controller {
		return showing(kind, func(object client.Object) {
			if o, ok := object.(*unstructured.Unstructured); ok {
				if text, packed := o.Object[field].(string); packed {
					o.Object = maps.Clone(o.Object)
					o.Object[field] = rewrite(text)
				}
			}
		})
	}
}

func showing(kind registry.Controller, distort func(client.Object)) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		env.Cache, env.Live = distorting{env.Cache, distort}, distorting{env.Live, distort}
	})
}

type distorting struct {
	client.Reader
	distort func(client.Object)
}

func (d distorting) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	defer d.distort(into)
	return d.Reader.Get(ctx, key, into, options...)
}

// withoutLiveReads makes a controller trust its cache that its workload exists.
func withoutLiveReads(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Live = trusting{env.Live, env.Cache} })
}

type trusting struct {
	client.Reader
	cache client.Reader
}

func (t trusting) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	metadata, ok := into.(*metav1.PartialObjectMetadata)
	if !ok || metadata.Kind != v1alpha1.KindStatefulSet {
		return t.Reader.Get(ctx, key, into, options...)
	}
	cached := stored.New(metadata.Kind)
	err := t.cache.Get(ctx, key, cached)
	metadata.UID, metadata.Generation = cached.GetUID(), cached.GetGeneration()
	metadata.Annotations = cached.GetAnnotations()
	return err
}

// withoutCatchUp has a new process trust its caches.
func withoutCatchUp(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.FreshCache = true })
}

// withoutTimers has a controller act only on what its watches tell it.
func withoutTimers(kind registry.Controller) registry.Controller {
	return afterEachReconcile(kind, func(p reconciled) { *p.result = reconcile.Result{} })
}

// withoutRestraint makes a controller send a write that has no effect in each
// reconcile.
func withoutRestraint(kind registry.Controller) registry.Controller {
	return afterEachReconcile(kind, func(p reconciled) {
		absent := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "none"}}
		_ = p.env.Client.Delete(context.Background(), absent)
	})
}

// withoutStatus has a controller believe that it has stored its status.
func withoutStatus(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) {
		env.Client = dropping{env.Client, func(object client.Object) bool {
			_, pod := object.(*corev1.Pod)
			return !pod
		}}
	})
}

// withoutWriteAhead has the agent record a stop only once it is done.
func withoutWriteAhead(kind registry.Controller) registry.Controller {
	if kind.Name != "agent/stop" {
		return kind
	}
	return withEnv(kind, func(env *controller.Env) {
		env.Client = dropping{env.Client, func(object client.Object) bool {
			stops := object.(*v1alpha1.ContainerRecreateRequest).Status.Agent.Stops
			return slices.ContainsFunc(stops, func(s v1alpha1.ContainerStop) bool { return !s.Done })
		}}
	})
}

// dropping is a client that only pretends to patch the status of some objects.
type dropping struct {
	client.Client
	drops func(client.Object) bool
}

func (c dropping) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c dropping) SubResource(name string) client.SubResourceClient {
	return droppingPatches{c.Client.SubResource(name), c.drops}
}

type droppingPatches struct {
	client.SubResourceClient
	drops func(client.Object) bool
}

func (w droppingPatches) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
) error {
	if w.drops(object) {
		return nil
	}
	return w.SubResourceClient.Patch(ctx, object, patch, options...)
}

// withoutDryRuns tells a controller that every pod would be admitted.
func withoutDryRuns(kind registry.Controller) registry.Controller {
	return withEnv(kind, func(env *controller.Env) { env.Client = admitting{env.Client} })
}

type admitting struct{ client.Client }

func (a admitting) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if _, pod := object.(*corev1.Pod); pod && slices.Contains(options, client.CreateOption(client.DryRunAll)) {
		return nil
	}
	return a.Client.Create(ctx, object, options...)
}
