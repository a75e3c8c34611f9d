package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/apierror"
)

// Describe adds to an error which write it comes from. It returns nil for nil.
func Describe(action string, object metav1.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, object.GetName(), err)
}

// causes returns the lines of an error to show in status. It returns none for a write that lost
// a race, or that failed because the manager is stopping.
func causes(err error) []string {
	if err == nil || IsStale(err) || errors.Is(err, context.Canceled) {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// Summarize returns the causes of an error on one line, or nothing if none is worth showing.
func Summarize(err error) string { return strings.Join(causes(err), "; ") }

// IsStale reports whether an error only says that the cache was behind, or that the
// workload is about to go with its namespace.
func IsStale(err error) bool {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
			apierror.IsNamespaceTerminating(err)
	}
	for _, part := range joined.Unwrap() {
		if !IsStale(part) {
			return false
		}
	}
	return true
}
