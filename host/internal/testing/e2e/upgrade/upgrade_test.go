package upgrade

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/plugintest"
)

var recordAs = flag.String("record", "",
	"first record this build's objects on a real cluster, in this new folder of testdata/stored")

// causes has what the rollout of each scene must show while it stands still. They are
// kept apart from the scenes, which must also compile in a release that has no causes.
var causes = map[string]v1alpha1.RolloutCause{
	"statefulset":                     v1alpha1.CauseJudge,
	"statefulset-aborted":             v1alpha1.CauseRequested,
	"statefulset-in-place":            v1alpha1.CauseLifecycleHook,
	"statefulset-paused-by-spec":      v1alpha1.CauseSpecPaused,
	"statefulset-paused-by-request":   v1alpha1.CauseRequested,
	"uniteddeployment":                v1alpha1.CauseJudge,
	"uniteddeployment-paused":         v1alpha1.CauseRequested,
	"uniteddeployment-aborted":        v1alpha1.CauseRequested,
	"extendeddaemonset":               v1alpha1.CauseCanary,
	"extendeddaemonset-canary-paused": v1alpha1.CauseCanary,
	"extendeddaemonset-canary-failed": v1alpha1.CauseCanary,
	"extendeddaemonset-frozen":        v1alpha1.CauseFrozen,
	"extendeddaemonset-paused":        v1alpha1.CauseRollingUpdatePaused,
	"extendeddaemonset-plugin":        v1alpha1.CauseUpdating,
	"daemonset":                       v1alpha1.CauseJudge,
	"daemonset-paused":                v1alpha1.CauseRequested,
	"daemonset-aborted":               v1alpha1.CauseJudge,
}

func TestWhatEarlierBuildsStored(t *testing.T) {
	if *recordAs != "" && !t.Run("record", func(t *testing.T) { record(t, filepath.Join(root, *recordAs)) }) {
		return
	}
	waves, err := runner.Load(t.Context(), plugintest.Build(t, "../../../../../plugins/waves"),
		sandbox.Limits{Timeout: 30 * time.Second})
	must(t, err)
	defer func() { must(t, waves.Close()) }()
	plugins := simulation.Plugins{"waves": waves.Guest()}

	files, err := filepath.Glob(filepath.Join(root, "*", "*.yaml"))
	must(t, err)
	for _, scene := range scenes {
		if !slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == scene.name+".yaml" }) {
			t.Errorf("%s has no recording of scene %s; make one with -record", root, scene.name)
		}
	}
	for _, file := range files {
		t.Run(strings.TrimPrefix(file, root+"/"), func(t *testing.T) {
			r := parse(t, read(t, file))
			cause := causes[strings.TrimSuffix(filepath.Base(file), ".yaml")]
			must(t, errors.Join(r.admit(t.Context()), r.play(t.Context(), plugins, cause)))
		})
	}

	// A build that misreads something acts as this one does when that is changed.
	for name, tc := range map[string]struct{ file, pattern, replacement, want string }{
		"a field is gone from the types": {
			"statefulset", `lastRequest:`, "finalRequest:", "decoding loses [.status.rollout.finalRequest]",
		},
		"a field is gone from the CRD": {
			"statefulset", `lastRequest:`, "finalRequest:", "the CRD drops [status.rollout.finalRequest]",
		},
		"a value is no longer admitted": {
			"statefulset", `Policy: Parallel`, "Policy: Concurrent", "the CRD refuses",
		},
		"the annotation has another field": {
			"daemonset", `"stableRevision"`, `"stable"`, "decoding loses [.rollout.stable]",
		},
		"a revision is misread": {
			"statefulset", `(?s)(\$patch: replace.*?image: )v2`, "${1}v3", "made the new revision",
		},
		"a plugin's state is lost": {"statefulset", `judge: '`, "other: '", "the plugins' state was"},
		"an abort is forgotten": {
			"statefulset-aborted", `phase: Aborted`, "phase: Holding", "which was not approved",
		},
		"a node's hash is computed anew": {
			"extendeddaemonset", `nodehash: \w+`, "nodehash: other", "which was not approved",
		},
		"a hold is not recognised": {
			"containerrecreaterequest", `"userAgent":"`, `"userAgent":"old`, "ends as",
		},

		"a request is taken for the spec's pause": {
			"statefulset-paused-by-request", `reason: paused on request`,
			"reason: spec.updateStrategy.rollingUpdate.paused is true", `with cause "Requested"`,
		},
		"a switch is taken for a lasting pause": {
			"extendeddaemonset-frozen", `reason: annotation`, "reason: switch", `with cause "Frozen"`,
		},
		"a canary's pause is forgotten": {
			"extendeddaemonset-canary-paused", `phase: Paused`, "phase: Holding", "which was not approved",
		},
		"a node's approval is forgotten": {
			"extendeddaemonset-plugin", `phase: Progressing`, "phase: Holding", ":[n0]] ",
		},
	} {
		t.Run("the guard fails if "+name, func(t *testing.T) {
			r := parse(t, regexp.MustCompile(tc.pattern).ReplaceAll(
				read(t, filepath.Join(root, "v1", tc.file+".yaml")),
				[]byte(tc.replacement),
			))
			err := r.play(t.Context(), plugins, causes[tc.file])
			if strings.HasPrefix(tc.want, "the CRD") {
				err = r.admit(t.Context())
			}
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return data
}

func parse(t *testing.T, data []byte) *recording {
	t.Helper()
	r := &recording{}
	must(t, yaml.UnmarshalStrict(data, r))
	return r
}
