//go:build linux && realnode

package databases_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const webhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: witness.tack.dev
  clientConfig: {url: %[2]q, caBundle: %[3]q}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE]}
  - {apiGroups: [""], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 30
`

// witness is an admission webhook that allows everything. It asks a member whether it leads just before
// its pod is evicted or deleted. Asking any later could not tell a switchover from the handover of a
// leader that is shutting down.
type witness struct {
	*scenario

	mu sync.Mutex
	// roles has each member's role at the last attempt to take its pod.
	roles map[string]string
}

func (s *scenario) startWitness() *witness {
	s.Helper()
	w := &witness{scenario: s, roles: map[string]string{}}
	server := httptest.NewTLSServer(w)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	config := s.Create(fmt.Sprintf(webhook, s.NS, server.URL, base64.StdEncoding.EncodeToString(authority)))
	s.Cleanup(func() {
		s.Must(s.API.Delete(context.WithoutCancel(s.Context()), config))
		server.Close()
	})
	// The API server learns of a webhook a moment after it has stored it.
	s.Eventually(func() error {
		pod, err := s.pod(s.Context(), s.member(0))
		s.Must(err)
		s.Must(s.API.Delete(s.Context(), pod, client.DryRunAll))
		if len(w.take()) == 0 {
			return errors.New("the API server does not call the webhook")
		}
		return nil
	})
	return w
}

// take returns the roles, and forgets them.
func (w *witness) take() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.roles)
	return maps.Clone(w.roles)
}

func (w *witness) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	w.observe(request.Context(), review.Request.Name)
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	_ = json.NewEncoder(response).Encode(review) // The API server allows the request either way.
}

func (w *witness) observe(ctx context.Context, member string) {
	// The kubelet deletes a pod a second time, once it has stopped.
	if pod, err := w.pod(ctx, member); err != nil || pod.DeletionTimestamp != nil || pod.Labels["app"] != w.name {
		return
	}
	role := "follower"
	if leads, err := w.db.leads(ctx, member); err != nil {
		role = err.Error()
	} else if leads {
		role = "leader"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.roles[member] = role
}
