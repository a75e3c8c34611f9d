package apierror

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestRefusalsAreToldFromPassingFailures(t *testing.T) {
	pods, cause := schema.GroupResource{Resource: "pods"}, errors.New("cause")
	terminating := apierrors.NewForbidden(pods, "a", cause)
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	cases := map[string]struct {
		err                         error
		refusal, content, notStored bool
	}{
		"no error":                 {nil, false, false, false},
		"an invalid field":         {apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "a", nil), true, true, true},
		"a webhook's denial":       {apierrors.NewBadRequest("denied"), true, true, true},
		"a quota or a limit range": {apierrors.NewForbidden(pods, "a", cause), true, false, true},
		"a missing subresource":    {apierrors.NewNotFound(pods, ""), true, false, true},
		"a conflict":               {apierrors.NewConflict(pods, "a", cause), false, false, true},
		"an expired token":         {apierrors.NewUnauthorized(""), false, false, true},
		"a busy server":            {apierrors.NewTooManyRequests("", 1), false, false, true},
		"a namespace that goes":    {terminating, false, false, true},
		"a webhook that is down":   {apierrors.NewInternalError(cause), false, false, false},
		"a timeout":                {apierrors.NewTimeoutError("", 1), false, false, false},
		"a lost connection":        {context.DeadlineExceeded, false, false, false},
	}
	for name, tc := range cases {
		err := tc.err
		if err != nil {
			err = fmt.Errorf("write: %w", err)
		}
		got := [...]bool{IsRefusal(err), IsInvalidObject(err), NotStored(err)}
		if want := [...]bool{tc.refusal, tc.content, tc.notStored}; got != want {
			t.Errorf("%s: IsRefusal, FaultsContent and NotStored are %v, want %v", name, got, want)
		}
	}
}
