package extendeddaemonset

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
)

// policy is a spec's strategy with its defaults filled in.
type policy struct {
	// toleratedStuck is maxPodSchedulerFailure, and increase is slowStartAdditiveIncrease.
	maxUnavailable, toleratedStuck, increase amount
	// maxParallel is maxParallelPodCreation.
	maxParallel int
	// interval is slowStartIntervalDuration, and frequency is reconcileFrequency.
	interval, frequency time.Duration
	// canary is nil if the spec asks for no canary.
	canary *canaryPolicy
}

type canaryPolicy struct {
	replicas amount
	selector labels.Selector
	// keys are the nodeAntiAffinityKeys.
	keys []string
	// judgeSettings are for the built-in judge. Each reconcile adds the canary's present state to them.
	judgeSettings builtin.Canary
}

// amount is a number or a percentage.
type amount intstr.IntOrString

// of returns the amount for a total. A percentage is rounded up.
func (a amount) of(total int) int {
	// readPolicy has refused what could cause an error.
	n, _ := intstr.GetScaledValueFromIntOrPercent((*intstr.IntOrString)(&a), total, true)
	return n
}

// readPolicy reads a spec's strategy, and repeats those of the schema's checks that a plan relies on.
func readPolicy(spec *v1alpha1.ExtendedDaemonSetSpec) (policy, error) {
	var errs []error
	parse := func(path string, value *intstr.IntOrString, unset, least int) amount {
		value = intstr.ValueOrDefault(value, intstr.FromInt(unset))
		if n, err := intstr.GetScaledValueFromIntOrPercent(value, 100, true); err != nil || n < least {
			errs = append(errs, fmt.Errorf("spec.strategy.%s is %q; use a number or a percentage from %d",
				path, value, least))
		}
		return amount(*value)
	}
	rolling := &spec.Strategy.RollingUpdate
	l := policy{
		maxUnavailable: parse("rollingUpdate.maxUnavailable", rolling.MaxUnavailable, 1, 1),
		toleratedStuck: parse("rollingUpdate.maxPodSchedulerFailure", rolling.MaxPodSchedulerFailure, 0, 0),
		increase:       parse("rollingUpdate.slowStartAdditiveIncrease", rolling.SlowStartAdditiveIncrease, 1, 1),
		maxParallel:    int(ptr.Deref(rolling.MaxParallelPodCreation, 250)),
		interval:       duration(rolling.SlowStartIntervalDuration, time.Minute),
		frequency:      duration(spec.Strategy.ReconcileFrequency, 0),
	}
	if l.interval <= 0 || l.maxParallel <= 0 {
		errs = append(errs, errors.New(
			"spec.strategy.rollingUpdate: slowStartIntervalDuration and maxParallelPodCreation must be above zero"))
	}
	if _, err := newPlacement(spec.Template.Spec, spec.Selector); err != nil {
		errs = append(errs, fmt.Errorf("spec: %w", err))
	}
	if c := spec.Strategy.Canary; c != nil {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(c.NodeSelector, &metav1.LabelSelector{}))
		if err != nil {
			errs = append(errs, fmt.Errorf("spec.strategy.canary.nodeSelector: %w", err))
		}
		l.canary = &canaryPolicy{
			parse("canary.replicas", c.Replicas, 1, 0), selector, c.NodeAntiAffinityKeys, judgeSettings(c),
		}
	}
	return l, cmp.Or(errs...)
}

func judgeSettings(c *v1alpha1.CanaryStrategy) builtin.Canary {
	settings := builtin.Canary{
		Manual:            c.ValidationMode == v1alpha1.CanaryValidationManual,
		Seconds:           duration(c.Duration, 10*time.Minute).Seconds(),
		NoRestartsSeconds: duration(c.NoRestartsDuration, 5*time.Minute).Seconds(),
	}
	if pause := c.AutoPause; ptr.Deref(pause.Enabled, true) {
		settings.AutoPause = &builtin.AutoPause{
			MaxRestarts: int(ptr.Deref(pause.MaxRestarts, 2)), MaxSlowStartSeconds: seconds(pause.MaxSlowStartDuration),
		}
	}
	if fail := c.AutoFail; ptr.Deref(fail.Enabled, true) {
		settings.AutoFail = &builtin.AutoFail{
			MaxRestarts:        int(ptr.Deref(fail.MaxRestarts, 5)),
			MaxRestartsSeconds: seconds(fail.MaxRestartsDuration), TimeoutSeconds: seconds(fail.CanaryTimeout),
		}
	}
	return settings
}

func duration(d *metav1.Duration, unset time.Duration) time.Duration {
	return ptr.Deref(d, metav1.Duration{Duration: unset}).Duration
}

func seconds(d *metav1.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(d.Seconds())
}
