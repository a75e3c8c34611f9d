package scenario

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/util/userfile"
	"tack.dev/tack/host/plugintest"
)

func readExample(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile("../testdata/" + name + ".yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// example returns a scenario for a file of testdata, with pairs of text replaced.
func example(tb testing.TB, name string, edits ...string) *Scenario {
	tb.Helper()
	documents, err := userfile.Parse(name, []byte(strings.NewReplacer(edits...).Replace(readExample(tb, name))))
	if err != nil {
		tb.Fatal(err)
	}
	manifest, err := ParseManifest(tb.Context(), documents, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return &Scenario{
		From: manifest, Zones: 3, Start: time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC), StuckAfter: 8 * 24 * time.Hour,
		Pods: kube.Behavior{StartUp: 10 * time.Second, ShutDown: 2 * time.Second},
	}
}

func run(tb testing.TB, s *Scenario) *Report {
	tb.Helper()
	report, err := s.Run(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return report
}

func summary(r *Report) string {
	return fmt.Sprintf("%s after %.0fs, %d updated, at worst %d down",
		r.Outcome, r.DurationSeconds, r.Timeline[len(r.Timeline)-1].Updated, r.WorstUnavailable)
}

func TestOutcomes(t *testing.T) {
	crash, unready := func(s *Scenario) { s.Pods.Crashes = true }, func(s *Scenario) { s.Pods.Unready = true }
	update := func(fields string) []string {
		return []string{"replicas: 5", "replicas: 5\n  updateStrategy: {rollingUpdate: {" + fields + "}}"}
	}
	down := Outage{Zone: "zone-b"}
	cases := map[string]struct {
		example string
		edits   []string
		set     func(*Scenario)
		want    string
	}{
		"each pod takes its stop and its start": {
			"statefulset", nil, nil, "Complete after 60s, 5 updated, at worst 1 down",
		},
		"in place": {
			"statefulset", update("podUpdatePolicy: InPlaceOnly"), nil,
			"Complete after 60s, 5 updated, at worst 1 down",
		},
		"a partition": {
			"statefulset", update("partition: 3"), nil, "PartitionReached after 24s, 2 updated, at worst 1 down",
		},
		"a crash stops at the first pod": {
			"statefulset", nil, crash, "Stuck after 2s, 1 updated, at worst 1 down",
		},
		"a crashing canary is rolled back": {
			"extendeddaemonset", nil, crash, "Aborted after 624s, 0 updated, at worst 1 down",
		},
		"unready pods use up the budget": {
			"daemonset", []string{"10%", `"2"`}, unready, "Stuck after 2s, 2 updated, at worst 2 down",
		},
		"subsets of native StatefulSets": {
			"uniteddeployment",
			[]string{"deploymentT", "statefulSetT"}, nil, "Complete after 48s, 8 updated, at worst 2 down",
		},
		"subsets of Tack's StatefulSets": {
			"uniteddeployment",
			[]string{"deploymentT", "advancedStatefulSetT"}, nil, "Complete after 48s, 8 updated, at worst 2 down",
		},
		"subsets of CloneSets": {
			"uniteddeployment",
			[]string{"deploymentT", "cloneSetT"}, nil, "Complete after 40s, 8 updated, at worst 2 down",
		},
		"a daemon goes past a zone that is down": {
			"daemonset", nil, func(s *Scenario) {
				s.Outages = []Outage{down}
			}, "Stuck after 72s, 6 updated, at worst 4 down",
		},
		"and finishes when it returns, however late": {
			"daemonset", nil, func(s *Scenario) { s.Outages = []Outage{down, {"zone-b", 1e6 * time.Second, true}} },
			"Complete after 1000036s, 9 updated, at worst 4 down",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := example(t, tc.example, tc.edits...)
			if tc.set != nil {
				tc.set(s)
			}
			if report := run(t, s); summary(report) != tc.want {
				t.Errorf("got %s, want %s\n%+v", summary(report), tc.want, report.Timeline)
			}
		})
	}
}

func TestProgressIsToldFromTheChangeOn(t *testing.T) {
	s := example(t, "statefulset")
	var told []string
	s.Progress = func(step Step, pods int) { told = append(told, fmt.Sprintf("%d/%d", step.Updated, pods)) }
	run(t, s)
	if got := strings.Join(slices.Compact(told), " "); got != "0/5 1/5 2/5 3/5 4/5 5/5" {
		t.Errorf("got %s", got)
	}
}

func TestWiderBatchesChangeNoTimeline(t *testing.T) {
	timeline := func(edits ...string) (steps []string) {
		s := example(t, "extendeddaemonset", edits...)
		s.Nodes = 40
		for _, step := range run(t, s).Timeline {
			for _, pod := range step.Replaced {
				steps = append(steps, fmt.Sprintf("%.0fs %s", step.Seconds, pod.Node))
			}
		}
		return steps
	}
	// The shortest wait between batches keeps them as the spec has them.
	if wide, narrow := timeline(), timeline("strategy:",
		"strategy:\n    reconcileFrequency: 1ns"); fmt.Sprint(wide) != fmt.Sprint(narrow) || len(wide) != 40 {
		t.Errorf("got\n%v\nand, with the slow start,\n%v", wide, narrow)
	}
}

func TestLongWaits(t *testing.T) {
	const day = 24 * time.Hour
	cases := map[string]struct {
		hold, poll  time.Duration
		outcome     Outcome
		approximate bool
	}{
		"a polled hour is exact":                     {time.Hour, 30 * time.Second, Complete, false},
		"a polled week is sampled":                   {7 * day, 30 * time.Second, Complete, true},
		"one timer is followed past the limit":       {30 * day, 30 * day, Complete, false},
		"polling for ever is stuck, after few calls": {1000 * day, time.Second, Stuck, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, calls := example(t, "statefulset", "replicas: 5", "replicas: 1\n  plugins: [{name: p}]"), 0
			judge := func(r *abi.JudgeRequest) abi.JudgeResponse {
				calls++
				if r.Now.Sub(r.Workload.RolloutStarted) < tc.hold {
					return abi.JudgeResponse{
						Verdict: abi.VerdictHold, Reason: "not yet", RequeueAfterSeconds: int(tc.poll.Seconds()),
					}
				}
				return abi.JudgeResponse{Verdict: abi.VerdictProceed}
			}
			s.Plugins = simulation.Plugins{"p": &strategytest.Plugin{Judge: judge}}
			r := run(t, s)
			if r.Outcome != tc.outcome || r.Approximate != tc.approximate || calls > 2*maxWakeUps {
				t.Errorf("got %s, approximate %t, after %d calls", r.Outcome, r.Approximate, calls)
			}
			late, allowed := r.DurationSeconds-12-tc.hold.Seconds(), 0.0
			if tc.approximate {
				allowed = tc.hold.Seconds() / spacingShare
			}
			if r.Outcome == Complete && (late < 0 || late > allowed) {
				t.Errorf("the wait ended %.0f s late", late)
			}
		})
	}
}

func TestNodesGetTheLabelsThatTheManifestNeeds(t *testing.T) {
	const west = "{key: region, operator: In, values: [west]}"
	for name, edits := range map[string][]string{
		"another zone's name": {west, "{key: topology.kubernetes.io/zone, operator: In, values: [eu-1a, eu-1b]}"},
		"not the usual zones": {
			west, "{key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-a, zone-b, zone-c]}",
		},
		"in and not in": {west, "{key: a, operator: In, values: [b, c]}, {key: a, operator: NotIn, values: [b]}"},
		"presence": {
			west, "{key: gpu, operator: Exists}, {key: kubernetes.io/arch, operator: DoesNotExist}",
		},
		"numbers": {
			west, `{key: cores, operator: Gt, values: ["8"]}, {key: age, operator: Lt, values: ["3"]}`,
		},
		"a node by name": {
			"matchExpressions: [" + west, "matchFields: [{key: metadata.name, operator: In, values: [edge-1]}",
		},
		"the template's own": {"containers:", "nodeSelector: {disk: ssd}\n            containers:"},
		"a patch's":          {"- name: west", "- name: west\n      patch: {spec: {nodeSelector: {disk: ssd}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			if r := run(t, example(t, "uniteddeployment", edits...)); r.Outcome != Complete {
				t.Error(summary(r))
			}
		})
	}
	s := example(t, "extendeddaemonset", "duration: 10m", "nodeSelector: {matchLabels: {canary: here}}",
		"  strategy:", "  selector: {matchLabels: {pool: a}}\n  strategy:")
	if r := run(t, s); r.Outcome != Complete || r.Pods != defaultNodes {
		t.Errorf("with a canary's selector: %s, of %d pods", summary(r), r.Pods)
	}
}

// BenchmarkSimulate5000Nodes replaces a pod on each node, a tenth at a time.
func BenchmarkSimulate5000Nodes(b *testing.B) {
	box := sandbox.New(sandbox.Options{Code: codecache.User()})
	defer box.Close()
	zones, err := guest.Load(b.Context(), box, plugintest.Build(b, "../../../../plugins/zone-by-zone"),
		guest.Options{Limits: sandbox.Limits{Timeout: 10 * time.Second}})
	if err != nil {
		b.Fatal(err)
	}
	for _, tc := range []struct {
		name  string
		edits []string
	}{
		{"daemonset", nil},
		{
			"daemonset+zone-by-zone", []string{
				"  annotations:", "  annotations:\n    apps.tack.dev/plugins: '[{name: zones}]'",
			},
		},
		{"extendeddaemonset", nil},
		{"extendeddaemonset+zone-by-zone", []string{"  strategy:", "  plugins: [{name: zones}]\n  strategy:"}},
		{
			"statefulset", []string{
				"replicas: 5", "replicas: 5000\n  podManagementPolicy: Parallel\n" +
					"  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}",
			},
		},
		{"uniteddeployment", []string{"replicas: 8", "replicas: 5000"}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			name, _, plugged := strings.Cut(tc.name, "+")
			s := example(b, name, tc.edits...)
			s.Nodes = 5000
			if plugged {
				s.Plugins = simulation.Plugins{"zones": zones}
			}
			for b.Loop() {
				if r := run(b, s); r.Outcome != Complete || r.Pods != 5000 {
					b.Fatal(summary(r))
				}
			}
		})
	}
}

// described is a plugin that asks for a pod condition.
type described struct{ *strategytest.Plugin }

func (described) Description() abi.Description {
	return abi.Description{Conditions: []string{"PodScheduled"}}
}

func TestAPluginSeesThePodsAnnotationsAndConditions(t *testing.T) {
	s := example(t, "statefulset", "replicas: 5", "replicas: 2\n  plugins: [{name: p}]")
	s.PodAnnotations = map[string]labels.Set{"db-1": {"busy": "true"}}
	seen := sets.New[string]()
	judge := func(r *abi.JudgeRequest) abi.JudgeResponse {
		for _, item := range r.Items {
			if item.Available {
				seen.Insert(fmt.Sprintf("%s updated=%t busy=%s scheduled=%s",
					item.Name, item.Updated, item.Annotations["busy"], item.Conditions["PodScheduled"]))
			}
		}
		return abi.JudgeResponse{Verdict: abi.VerdictProceed}
	}
	s.Plugins = simulation.Plugins{"p": described{&strategytest.Plugin{Judge: judge}}}
	run(t, s)
	if !seen.HasAll("db-0 updated=false busy= scheduled=True", "db-1 updated=false busy=true scheduled=True",
		"db-1 updated=true busy=true scheduled=True") {
		t.Errorf("the judge saw %q", sets.List(seen))
	}
}
