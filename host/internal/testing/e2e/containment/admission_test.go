package containment

import (
	"errors"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

// dryRunning are the kinds whose controllers try a template before they use it.
var dryRunning = []kind{statefulSet, unitedDeployment, extendedDaemonSet}

// reserving keeps calls of ReserveAddress from overlapping.
var reserving sync.Mutex

// breakAdmission puts a webhook that nobody serves in front of the namespace's pods
// and Deployments. Both it and the function that it returns wait for the effect.
func (a *app) breakAdmission() (repair func()) {
	a.Helper()
	reserving.Lock()
	closed, err := a.ReserveAddress(a.Context())
	reserving.Unlock()
	a.Must(err)
	here := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.NS}}
	config := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: a.NS},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "down.example.com",
			ClientConfig:            admissionv1.WebhookClientConfig{URL: new("https://" + closed)},
			NamespaceSelector:       here,
			FailurePolicy:           new(admissionv1.Fail),
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule: admissionv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				},
			}, {
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule: admissionv1.Rule{
					APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"},
				},
			}},
		}},
	}
	probe := func() error {
		return a.API.Create(a.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: a.NS, Name: "probe"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		}, client.DryRunAll)
	}
	a.Must(a.API.Create(a.Context(), config))
	a.Eventually(func() error {
		if err := probe(); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			return errors.Join(errors.New("the webhook is not called yet"), err)
		}
		return nil
	})
	return func() {
		a.Helper()
		a.Must(a.API.Delete(a.Context(), config))
		a.Eventually(probe)
	}
}

func TestAWebhookThatIsDownDelaysAReleaseAndIsNoInvalidSpec(t *testing.T) {
	t.Parallel()
	for _, k := range append([]kind{daemonSet}, dryRunning...) {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			a := start(rig(t).Namespace(t), k, small)
			before, repair := a.Identities(), a.breakAdmission()
			a.apply(func(s *spec) { s.image = "app:3" })
			v := a.await("the webhook to be named", func(v *workload.View) bool {
				return strings.Contains(v.Message, "down.example.com")
			})
			retried := v.Rollout.Cause == v1alpha1.CauseDryRunFailed
			if v.State != v1alpha1.ConditionReconciling || !retried {
				t.Fatalf("it is %s (%s: %s) with %+v, want a retry", v.State, v.Reason, v.Message, v.Rollout)
			}
			a.expectTaken(before, 0)

			// Nothing tells the manager of this, so it has to try again by itself.
			repair()
			a.awaitSettled("app:3")
		})
	}
}

func TestAnAbortWhileAWebhookIsDownHoldsForTheTemplateInTheSpec(t *testing.T) {
	t.Parallel()
	for _, k := range dryRunning {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			a := inCanary(t, k)
			finish, repair := a.allow(0, "app:3"), a.breakAdmission()
			a.apply(func(s *spec) { s.image = "app:3" })
			a.ask(v1alpha1.VerbAbort)
			repair()
			a.reconcile()
			a.await("the way back", func(*workload.View) bool { return a.serving(stable) == a.spec.size })
			if v := a.reconcile(); v.Rollout.Phase != v1alpha1.RolloutAborted {
				t.Errorf("the rollout is %+v, want it aborted", v.Rollout)
			}
			finish()
		})
	}
}
