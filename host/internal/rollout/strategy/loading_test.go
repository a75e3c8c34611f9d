package strategy

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALoadingPluginIsLoading(t *testing.T) {
	for _, err := range []error{ErrPluginLoading, ErrPluginNotFound, errors.New("module 1 has no signature")} {
		a := &enforcingPlugin{fault: lookupFault(err)}
		c := &metav1.Condition{Reason: a.fault.reason, Message: a.faultMessage()}
		if got := IsLoading(c); got != errors.Is(err, ErrPluginLoading) {
			t.Errorf("for %q, got %v", c.Message, got)
		}
	}
}
