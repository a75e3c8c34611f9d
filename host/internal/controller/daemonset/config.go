package daemonset

import (
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout"
)

var defaultBudget = budget{amount: 10, percent: true}

// config is what a DaemonSet's annotations ask for. No schema validates annotations, so parseConfig does.
type config struct {
	// ota selects the over-the-air strategy, which has neither a budget nor plugins.
	ota bool
	// optedOut is set for a DaemonSet that has no other configuration, and whose pods Tack leaves alone.
	optedOut     bool
	budget       budget
	budgetPolicy v1alpha1.BudgetPolicy
	plugins      []v1alpha1.PluginReference
}

// control returns the setting that keeps Tack from replacing pods, or "" if there is none.
func (c config) control() rollout.Control {
	switch {
	case c.ota:
		return rollout.OTA
	case c.optedOut:
		return rollout.OnDelete
	}
	return ""
}

// budget is maxUnavailable, as a number of nodes or a percentage of them.
type budget struct {
	amount  int
	percent bool
}

// of returns the budget for a number of nodes. A percentage is rounded up.
func (b budget) of(nodes int) int {
	if b.percent {
		return (nodes*min(b.amount, 100) + 99) / 100
	}
	return b.amount
}

// optedIn reports whether a DaemonSet asks Tack to update it. Listing plugins without a strategy counts too,
// so that status can tell the user why nothing happens.
func optedIn(ds metav1.Object) bool {
	_, strategy := ds.GetAnnotations()[v1alpha1.AnnotationUpdateStrategy]
	_, plugins := ds.GetAnnotations()[v1alpha1.AnnotationPlugins]
	return strategy || plugins
}

// IsSteered reports whether Tack chooses when a DaemonSet's pods are updated, so that a RolloutPolicy has an effect.
func IsSteered(ds metav1.Object) bool { return optedIn(ds) && !hasStrategy(ds, v1alpha1.DaemonSetOTA) }

// CheckOTA returns nil if a DaemonSet is validly set up for OTA, and otherwise says what is wrong.
func CheckOTA(ds *appsv1.DaemonSet) error {
	if !hasStrategy(ds, v1alpha1.DaemonSetOTA) {
		return fmt.Errorf("it lacks the annotation %s: %s", v1alpha1.AnnotationUpdateStrategy, v1alpha1.DaemonSetOTA)
	}
	_, err := parseConfig(ds)
	return err
}

func hasStrategy(ds metav1.Object, strategy v1alpha1.DaemonSetStrategy) bool {
	value := strings.TrimSpace(ds.GetAnnotations()[v1alpha1.AnnotationUpdateStrategy])
	return strings.EqualFold(value, string(strategy))
}

func parseConfig(ds *appsv1.DaemonSet) (c config, err error) {
	ota := hasStrategy(ds, v1alpha1.DaemonSetOTA)
	switch {
	case !optedIn(ds):
		return config{optedOut: true}, nil
	case !ota && !hasStrategy(ds, v1alpha1.DaemonSetRolling) && !hasStrategy(ds, v1alpha1.DaemonSetAuto):
		return c, fmt.Errorf("annotation %s is %.64q; set it to %s or %s", v1alpha1.AnnotationUpdateStrategy,
			ds.Annotations[v1alpha1.AnnotationUpdateStrategy], v1alpha1.DaemonSetRolling, v1alpha1.DaemonSetOTA)
	case ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType:
		return c, fmt.Errorf("spec.updateStrategy.type is %s, so Kubernetes updates the pods itself; "+
			"set it to OnDelete", ds.Spec.UpdateStrategy.Type)
	case ota:
		return config{ota: true}, nil
	}
	c.budget, err = parseBudget(ds.Annotations[v1alpha1.AnnotationMaxUnavailable])
	if err != nil {
		return c, err
	}
	c.budgetPolicy, err = parseBudgetPolicy(ds.Annotations[v1alpha1.AnnotationPodDisruptionBudgets])
	if err != nil {
		return c, err
	}
	c.plugins, err = kinds.ParsePlugins(ds.Annotations[v1alpha1.AnnotationPlugins])
	return c, err
}

func parseBudget(text string) (budget, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	switch amount, err := strconv.ParseUint(digits, 10, 31); {
	case digits == "" && !percent, err == nil && amount == 0:
		return defaultBudget, nil
	case err != nil:
		return budget{}, fmt.Errorf(`annotation %s is %.64q; write a count such as "3" or a percentage such as "10%%"`,
			v1alpha1.AnnotationMaxUnavailable, text)
	default:
		return budget{int(amount), percent}, nil
	}
}

func parseBudgetPolicy(text string) (v1alpha1.BudgetPolicy, error) {
	switch value := strings.TrimSpace(text); {
	case value == "" || strings.EqualFold(value, string(v1alpha1.BudgetsHonor)):
		return "", nil
	case strings.EqualFold(value, string(v1alpha1.BudgetsIgnore)):
		return v1alpha1.BudgetsIgnore, nil
	}
	return "", fmt.Errorf("annotation %s is %.64q; set it to %s or %s",
		v1alpha1.AnnotationPodDisruptionBudgets, text, v1alpha1.BudgetsHonor, v1alpha1.BudgetsIgnore)
}
