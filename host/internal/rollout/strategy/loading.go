package strategy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IsLoading reports whether a StrategyReady condition is False only because a module is being compiled.
// That is no cause for a warning: the first workload to list a plugin always waits for it.
func IsLoading(c *metav1.Condition) bool {
	f := lookupFault(ErrPluginLoading)
	return c.Reason == f.reason && strings.Contains(c.Message, ": "+f.cause+". ")
}
