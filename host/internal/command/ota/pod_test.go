package ota

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestWhenAPodMayBeUpgraded(t *testing.T) {
	condition := func(kind corev1.PodConditionType, status corev1.ConditionStatus, hash string) corev1.PodCondition {
		return corev1.PodCondition{Type: kind, Status: status, Message: v1alpha1.OTAMessagePrefix + hash}
	}
	old := condition(v1alpha1.PodNeedUpgrade, "True", "h2")
	status := func(generation int, hash string) string {
		return fmt.Sprintf(`{"uid":"uid","observedGeneration":%d,"rollout":{"revision":"agent-%s"}}`, generation, hash)
	}
	type conditions = []corev1.PodCondition
	cases := map[string]struct {
		status     string
		conditions conditions
		refusal    string
	}{
		"it is old": {status(2, "h2"), conditions{old}, ""},
		"its images are pulled": {
			status(2, "h2"), conditions{old, condition(v1alpha1.PodImageReady, "True", "h2")}, "",
		},
		"another updater has marked it":        {"", conditions{old}, ""},
		"it is not marked":                     {status(2, "h2"), nil, "no manager has compared it"},
		"the manager has not seen an edit":     {status(1, "h2"), conditions{old}, "no manager has compared it"},
		"the manager has yet to mark it again": {status(2, "h3"), conditions{old}, "no manager has compared it"},
		"it is new": {
			status(2, "h2"), conditions{condition(v1alpha1.PodNeedUpgrade, "False", "h2")}, "up to date",
		},
		"its images are on their way": {
			status(2, "h2"), conditions{old, condition(v1alpha1.PodImageReady, "False", "h2")}, "still being pulled",
		},
		"other images are on their way": {
			status(2, "h2"), conditions{old, condition(v1alpha1.PodImageReady, "False", "h1")}, "those of revision h2",
		},
		"its upgrade is withdrawn": {
			status(2, "h2"), conditions{{Type: old.Type, Status: "Unknown", Reason: "Quota", Message: old.Message}},
			"Quota",
		},
		"the last dry run has failed": {
			`{"uid":"uid","observedGeneration":2,` +
				`"rollout":{"revision":"agent-h2","cause":"DryRunFailed","reason":"down"}}`,
			conditions{old}, "would not be admitted: down",
		},
		"other images are pulled": {
			status(2, "h2"), conditions{old, condition(v1alpha1.PodImageReady, "True", "h1")}, "those of revision h2",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			ds := &appsv1.DaemonSet{}
			ds.Name, ds.UID, ds.Generation, ds.Annotations = "agent", "uid", 2, map[string]string{
				v1alpha1.AnnotationStatus: tc.status,
			}
			err := describe(ds, &corev1.Pod{Status: corev1.PodStatus{Conditions: tc.conditions}}).checkUpgrade()
			if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Errorf("got %v, want %q", err, tc.refusal)
			}
		})
	}
}
