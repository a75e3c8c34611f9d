// Package apierror distinguishes the API server's refusals from transient
// failures.
package apierror

import (
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsRefusal reports whether the API server has evaluated a request and refused it, so that
// repeating the request will not help until the request or a policy changes. A lost
// connection, a busy server, a conflict and a webhook that is down are not refusals.
func IsRefusal(err error) bool {
	switch codeOf(err) {
	case http.StatusUnauthorized, http.StatusConflict, http.StatusTooManyRequests:
		return false
	default:
		return NotStored(err) && !IsNamespaceTerminating(err)
	}
}

// IsInvalidObject reports whether the request was refused because of the object
// that was sent. Other refusals may be about the sender or about a quota.
func IsInvalidObject(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) }

// NotStored reports whether a failed write certainly had no effect.
func NotStored(err error) bool {
	code := codeOf(err)
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusRequestTimeout
}

// IsNamespaceTerminating reports whether a creation failed because its namespace is being deleted.
func IsNamespaceTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func codeOf(err error) int32 {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return 0
	}
	return answer.Status().Code
}
