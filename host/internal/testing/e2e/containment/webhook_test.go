package containment

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"

	admission "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/testing/e2e"
)

const injectSidecar = `[{"op": "add", "path": "/spec/containers/-",
	"value": {"name": "mesh", "image": "mesh", "resources": {"requests": {"cpu": "100m"}}}}]`

// awaitAdmission makes dry runs of a pod named probe, until one has the expected result.
func awaitAdmission(n *e2e.Namespace, expected func(*corev1.Pod, error) bool) {
	n.Helper()
	n.Eventually(func() error {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.NS, Name: "probe"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		}
		if err := n.API.Create(n.Context(), pod, client.DryRunAll); !expected(pod, err) {
			return fmt.Errorf("admission is not as expected yet: the dry run gives %w", err)
		}
		return nil
	})
}

// serveWebhook puts a mutating webhook in front of the namespace's pods, and waits until it
// is called. Review returns a JSON patch, a refusal or neither.
func serveWebhook(n *e2e.Namespace, review func(pod *corev1.Pod, dryRun bool) (patch, refusal string)) {
	n.Helper()
	called := make(chan struct{}, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var exchange admission.AdmissionReview
		var pod corev1.Pod
		if json.NewDecoder(r.Body).Decode(&exchange) != nil ||
			json.Unmarshal(exchange.Request.Object.Raw, &pod) != nil {
			http.Error(w, "not the review of a pod", http.StatusBadRequest)
			return
		}
		select {
		case called <- struct{}{}:
		default:
		}
		patch, refusal := review(&pod, *exchange.Request.DryRun)
		exchange.Response = &admission.AdmissionResponse{UID: exchange.Request.UID, Allowed: refusal == ""}
		if refusal != "" {
			exchange.Response.Result = &metav1.Status{Message: refusal}
		} else if patch != "" {
			exchange.Response.Patch, exchange.Response.PatchType = []byte(patch), new(admission.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(w).Encode(exchange)
	}))
	n.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	n.Must(n.API.Create(n.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: n.NS},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name:         "policy.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{URL: &server.URL, CABundle: authority},
			NamespaceSelector: &metav1.LabelSelector{
				MatchLabels: map[string]string{corev1.LabelMetadataName: n.NS},
			},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(30)),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule: admissionv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				},
			}},
		}},
	}))
	awaitAdmission(n, func(*corev1.Pod, error) bool { return len(called) > 0 })
}
