package adopt

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func mustDecode(t *testing.T, manifest string) object {
	t.Helper()
	objects, err := decode("test.yaml", []byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

// wantError fails unless the error has the given part, or is nil if that is empty.
func wantError(t *testing.T, name string, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("%s: got error %v, want %q", name, err, part)
	}
}

func TestParseSource(t *testing.T) {
	for argument, want := range map[string]string{
		"statefulsets.apps/db":                 "",
		"StatefulSet.apps.kruise.io/db":        "",
		"uniteddeployments.apps.kruise.io/web": "",
		"extendeddaemonsets.datadoghq.com/log": "",
		"db":                                   "is not KIND/NAME",
		"statefulsets.apps/../db":              "is not KIND/NAME",
		"statefulsets/db":                      "statefulsets.apps/db or statefulsets.apps.kruise.io/db",
		"statefulsets.apps.tack.dev/db":        "statefulsets.apps/db or",
		"eds/log":                              ": extendeddaemonsets.datadoghq.com/log",
		"daemonsets.apps/log":                  "needs no move",
		"deployments.apps/web":                 "",
		"clonesets.apps.kruise.io/web":         "",
		"deploy/web":                           ": deployments.apps/web",
		"clone/web":                            ": clonesets.apps.kruise.io/web",
		"replicasets.apps/web":                 "KIND must be",
	} {
		_, err := ParseSource(argument)
		wantError(t, argument, err, want)
	}
}

func TestCheckState(t *testing.T) {
	set := func(metadata string) object {
		return mustDecode(t, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, "+metadata+"}}")
	}
	running, another := set("namespace: ns, uid: a"), set("namespace: ns, uid: b")
	deleting := set("namespace: ns, uid: a, deletionTimestamp: '2026-01-01T00:00:00Z'")
	ours := set("annotations: {" + annotationAdoptedFrom + ": a}")
	unfinished, finished := &backup{Workload: running}, &backup{Workload: running, Finished: true}
	request := Request{Source: Source{nativeSet, "db"}, Namespace: "ns", Backup: "b.yaml"}
	for name, c := range map[string]struct {
		old, moved object
		saved      *backup
		want       string
	}{
		"new":                       {old: running},
		"only saved":                {old: running, saved: unfinished},
		"half deleted":              {old: deleting, saved: unfinished},
		"deleted":                   {saved: unfinished},
		"created":                   {moved: ours, saved: unfinished},
		"finished":                  {moved: ours, saved: finished},
		"finished elsewhere":        {moved: ours},
		"nothing":                   {want: "has no statefulsets.apps/db"},
		"both":                      {old: running, moved: ours, want: "already exists beside"},
		"someone else's deletion":   {old: deleting, want: "is being deleted"},
		"someone else's successor":  {moved: another, saved: unfinished, want: "did not create it"},
		"a later workload":          {old: another, saved: unfinished, want: "never overwritten"},
		"gone after a move":         {saved: finished, want: "another move"},
		"another namespace's":       {saved: &backup{Workload: set("namespace: other")}, want: "another move"},
		"deleting, with stale file": {old: deleting, saved: &backup{Workload: another}, want: "is being deleted"},
	} {
		wantError(t, name, request.checkState(c.old, c.moved, c.saved), c.want)
	}
}

func TestCheckServes(t *testing.T) {
	for _, c := range []struct {
		args  string
		ready int32
		want  string
	}{
		{"manager", 1, ""},
		{"--namespaces=a,ns --controllers=ud,asts", 1, ""},
		{"--namespaces=a,b", 1, "does not serve namespace ns"},
		{"--controllers=ud,ds", 1, "does not run controller asts"},
		{"manager", 0, "has no ready pod"},
	} {
		manager := &appsv1.Deployment{Status: appsv1.DeploymentStatus{ReadyReplicas: c.ready}}
		manager.Spec.Template.Spec.Containers = []corev1.Container{{Args: strings.Fields(c.args)}}
		wantError(t, c.args, checkServes(manager, "ns", []string{"ud", "asts"}), c.want)
	}
}

func TestArgoCDMayNotPruneTheNewObject(t *testing.T) {
	for _, c := range []struct{ old, successor, want string }{
		{"{}", "{}", ""},
		{"{annotations: {" + annotationArgoTracking + ": 'shop:apps/StatefulSet:ns/db'}}", "{}", "Prune=false"},
		{"{labels: {" + labelInstance + ": shop}}", "{annotations: {" + annotationArgoOptions + ": Replace=true}}",
			"Replace=true,Prune=false"},
	} {
		successor := mustDecode(t, "metadata: "+c.successor)
		carryOverTools(mustDecode(t, "metadata: "+c.old), successor)
		want := map[string]string{annotationArgoOptions: c.want}
		maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
		if got := successor.GetAnnotations(); !maps.Equal(got, want) {
			t.Errorf("after %s: got annotations %v, want %v", c.old, got, want)
		}
	}
}

func TestPick(t *testing.T) {
	const set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}"
	for manifest, want := range map[string]string{
		"{apiVersion: v1, kind: Service, metadata: {name: db}}\n---\n" + set:           "",
		"{apiVersion: v1, kind: List, items: [" + set + ", 3]}":                        "",
		set + "\n---\n" + strings.Replace(set, "apps/v1", "apps.tack.dev/v1alpha1", 1): "StatefulSet db twice",
		strings.Replace(set, "apps/v1", "apps.kruise.io/v1beta1", 1):                   "has neither",
		"[1, 2]": "not a Kubernetes object",
	} {
		request := Request{Source: Source{nativeSet, "db"}, Namespace: "ns"}
		request.ManifestName, request.Manifest = "f", []byte(manifest)
		_, _, err := request.pick()
		wantError(t, manifest, err, want)
	}
}

func TestTheManagerIsNotAdopted(t *testing.T) {
	for component, want := range map[string]string{"manager": "is Tack's manager", "web": ""} {
		p := &Plan{backup: &backup{Workload: mustDecode(t, "{apiVersion: apps/v1, kind: Deployment, metadata: "+
			"{labels: {app.kubernetes.io/name: tack, app.kubernetes.io/component: "+component+"}}}")}}
		wantError(t, component, p.checkDeployment(t.Context()), want)
	}
}
