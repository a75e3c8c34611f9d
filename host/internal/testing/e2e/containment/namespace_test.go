package containment

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestDeletingANamespaceLogsNoError(t *testing.T) {
	t.Parallel()
	for _, k := range append([]kind{daemonSet}, dryRunning...) {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			a, namespace := start(rig(t).Namespace(t), k, small), &corev1.Namespace{}
			namespace.Name = a.NS
			a.Must(a.API.Delete(t.Context(), namespace))
			// Kubernetes empties a namespace kind by kind. This is the order that gives Tack most to do.
			a.Must(a.API.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(a.NS)))
			a.apply(func(s *spec) { s.image = bad })
			a.Eventually(func() error {
				err := a.API.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace)
				if !apierrors.IsNotFound(err) {
					return fmt.Errorf("the namespace is still there: %w", err)
				}
				return nil
			})
			for _, line := range a.LogLines() {
				if strings.Contains(line, "[ERROR]") {
					t.Error(line)
				}
			}
		})
	}
}
