package rolloutpolicy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

const pods = `selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: v1}]}}`

type rig struct {
	*simtest.Cluster
	policy *v1alpha1.RolloutPolicy
}

// newRig returns a cluster with a policy, and with three workloads that Tack steers.
func newRig(t *testing.T, spec string) *rig {
	t.Helper()
	r := &rig{simtest.New(t, simtest.Options{Paced: true}), &v1alpha1.RolloutPolicy{}}
	r.Plugins.Set("gate", &strategytest.Plugin{Select: strategytest.First})
	r.Create(&v1alpha1.StatefulSet{}, `{metadata: {name: db, labels: {team: data}}, spec: {replicas: 0, `+pods+`}}`)
	r.Create(&v1alpha1.CloneSet{}, `{metadata: {name: web}, spec: {replicas: 0, `+pods+`}}`)
	for name, strategy := range map[string]string{"steered": "AdvancedRollingUpdate", "ota": "OTA", "plain": ""} {
		ds := &appsv1.DaemonSet{}
		if strategy != "" {
			ds.Annotations = map[string]string{v1alpha1.AnnotationUpdateStrategy: strategy}
		}
		r.Create(ds, `{metadata: {name: `+name+`}, spec: {updateStrategy: {type: OnDelete}, `+pods+`}}`)
	}
	r.Decode(`{metadata: {name: p}, spec: {plugins: [{name: gate}]}}`, r.policy)
	r.Decode(spec, &r.policy.Spec)
	r.Must(r.Client.Create(t.Context(), r.policy))
	r.Advance(time.Minute)
	return r
}

func (r *rig) status() *v1alpha1.RolloutPolicyStatus {
	latest, _ := r.Store.Latest(r.policy).(*v1alpha1.RolloutPolicy)
	return &latest.Status
}

func (r *rig) expect(ready metav1.ConditionStatus, reason, text string) {
	r.T.Helper()
	c := meta.FindStatusCondition(r.status().Conditions, v1alpha1.ConditionReady)
	if c == nil || c.Status != ready || c.Reason != reason || !strings.Contains(c.Message, text) {
		r.T.Fatalf("Ready is %+v, want %s, %s and %q", c, ready, reason, text)
	}
}

func TestStatusCountsTheCoveredWorkloads(t *testing.T) {
	for spec, want := range map[string]int{
		"{}":                                    3,
		"{selector: {}, namespaceSelector: {}}": 3,
		"kinds: [CloneSet, DaemonSet]":          2,
		"selector: {matchLabels: {team: data}}": 1,
		"{selector: {matchLabels: {team: data}}, kinds: [CloneSet]}":          0,
		"namespaceSelector: {matchLabels: {tier: prod}}":                      0,
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ns}}": 3,
	} {
		t.Run(spec, func(t *testing.T) {
			r := newRig(t, spec)
			r.Equal("the count", r.status().Workloads, want)
			r.expect(metav1.ConditionTrue, v1alpha1.ReasonEnforced, "p/gate")
		})
	}
}

func TestTheCountFollowsChangesAndIsThenQuiet(t *testing.T) {
	r := newRig(t, "{namespaceSelector: {matchLabels: {tier: prod}}, selector: {matchLabels: {team: data}}}")
	counts := func(want int) {
		t.Helper()
		r.Advance(time.Minute)
		r.Equal("the count", r.status().Workloads, want)
	}
	namespace := &corev1.Namespace{}
	r.Decode("metadata: {name: ns, labels: {tier: prod}}", namespace)
	r.Must(r.Client.Create(t.Context(), namespace))
	counts(1)
	web := simtest.Get[*v1alpha1.CloneSet](r.Cluster, "web")
	simtest.Update(r.Cluster, web, func(s *v1alpha1.CloneSet) { s.Labels = map[string]string{"team": "data"} })
	counts(2)
	r.Must(r.Client.Delete(t.Context(), web.DeepCopy()))
	counts(1)

	r.Writes = nil
	r.Plugins.Fail("gate", strategy.ErrPluginLoading)
	r.Restart()
	r.Settle()
	r.Plugins.Set("gate", &strategytest.Plugin{Select: strategytest.First})
	r.Advance(24 * time.Hour)
	r.Equal("the writes of a new manager", len(r.Writes), 0)
	r.Equal("the timer", r.Manager.RequeueTime(v1alpha1.KindRolloutPolicy, client.ObjectKey{Name: "p"}).IsZero(), true)

	simtest.Update(r.Cluster, namespace, func(n *corev1.Namespace) { n.Labels = nil })
	counts(0)
}

func TestStatusSaysWhatIsWrongWithAPlugin(t *testing.T) {
	r := newRig(t, "{}")
	r.Plugins.Fail("gate", strategy.ErrPluginNotFound)
	r.Settle()
	r.expect(metav1.ConditionFalse, v1alpha1.ReasonPluginNotFound, "tack plugin install")
	r.Plugins.Set("gate", &strategytest.Plugin{Select: strategytest.First, Invalid: errors.New("soak is negative")})
	r.Settle()
	r.expect(metav1.ConditionFalse, v1alpha1.ReasonPluginFailed, "soak is negative")
	allocate := func(*abi.AllocateRequest) abi.AllocateResponse { return abi.AllocateResponse{} }
	r.Plugins.Set("gate", &strategytest.Plugin{Allocate: allocate})
	r.Settle()
	r.expect(metav1.ConditionFalse, v1alpha1.ReasonPluginUnused, "p/gate")
	r.Plugins.Set("gate", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictHold, nil)})
	r.Settle()
	r.expect(metav1.ConditionTrue, v1alpha1.ReasonEnforced, "")
	simtest.Update(r.Cluster, r.policy, func(p *v1alpha1.RolloutPolicy) {
		p.Spec.Kinds = []string{v1alpha1.KindContainerRecreateRequest}
	})
	r.Settle()
	r.expect(metav1.ConditionFalse, v1alpha1.ReasonPluginUnused, "p/gate")
}

func TestAnUnreadableSelectorFreesNoWorkload(t *testing.T) {
	r := newRig(t, "selector: {matchLabels: {a..b/c: d}}")
	r.expect(metav1.ConditionFalse, v1alpha1.ReasonInvalidSelector, "spec.selector: ")
	r.Equal("the count", r.status().Workloads, 3)
	r.Equal("the set's plugins", len(simtest.Get[*v1alpha1.CloneSet](r.Cluster, "web").Status.Plugins), 1)
}
