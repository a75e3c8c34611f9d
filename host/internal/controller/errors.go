package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/apierror"
)

// Describe says which write an error, if there is one, comes from.
func Describe(action string, object metav1.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, object.GetName(), err)
}

// Causes returns the lines of an error that is worth showing in status. A lost
// race is not, and neither is the manager's stopping.
func Causes(err error) []string {
	if err == nil || IsStale(err) || errors.Is(err, context.Canceled) {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// Summarize returns Causes on one line.
func Summarize(err error) string { return strings.Join(Causes(err), "; ") }

// IsStale reports whether all that an error says is that the cache was behind, or that the
// workload is about to go with its namespace.
func IsStale(err error) bool {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
			apierror.NamespaceIsGoing(err)
	}
	for _, part := range joined.Unwrap() {
		if !IsStale(part) {
			return false
		}
	}
	return true
}
