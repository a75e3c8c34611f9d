package takeover

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/adopt"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

var allRecordings = slices.Concat(recording.StatefulSets, recording.UnitedDeployments, recording.ExtendedDaemonSets)

// move is one command line of tack adopt.
type move struct {
	*e2e.Namespace
	adopt.Request
	old *unstructured.Unstructured
}

func newMove(n *e2e.Namespace, old *unstructured.Unstructured) *move {
	source, err := adopt.ParseSource(old.GroupVersionKind().GroupKind().String() + "/" + old.GetName())
	n.Must(err)
	backup := filepath.Join(n.TempDir(), "backup.yaml")
	return &move{n, adopt.Request{Source: source, Namespace: n.NS, Backup: backup}, old}
}

// restoreToMove renames the workload, as an ExtendedDaemonSet with a namesake in another test's
// namespace would be refused.
func restoreToMove(t *testing.T, name string) (*recording.Recording, *move) {
	n := rig(t).Namespace(t)
	r := recording.RestoreAs(n, name, name+"-"+n.NS)
	return r, newMove(r.Namespace, r.Objects[0])
}

func (m *move) from(manifest string) { m.ManifestName, m.Manifest = "manifest.yaml", []byte(manifest) }

func (m *move) run(api client.Client) error {
	plan, err := adopt.Prepare(m.Context(), api, m.Request)
	if err != nil {
		return err
	}
	return plan.Run(m.Context(), func(string) {})
}

var errKilled = errors.New("killed")

// killedAfter returns a client that makes so many writes. The last of them lands, but its answer is lost.
func (m *move) killedAfter(writes int) client.Client {
	write := func(dryRun []string, send func() error) error {
		if len(dryRun) > 0 {
			return send()
		}
		if writes == 0 {
			return errKilled
		}
		if err := send(); err != nil {
			return err
		}
		if writes--; writes == 0 {
			return errKilled
		}
		return nil
	}
	type (
		api = client.WithWatch
		obj = client.Object
	)
	return interceptor.NewClient(m.API, interceptor.Funcs{
		Create: func(ctx context.Context, c api, o obj, options ...client.CreateOption) error {
			send := func() error { return c.Create(ctx, o, options...) }
			if o.GetNamespace() == "" { // An access review stores nothing.
				return send()
			}
			return write((&client.CreateOptions{}).ApplyOptions(options).DryRun, send)
		},
		Patch: func(ctx context.Context, c api, o obj, patch client.Patch, options ...client.PatchOption) error {
			send := func() error { return c.Patch(ctx, o, patch, options...) }
			return write((&client.PatchOptions{}).ApplyOptions(options).DryRun, send)
		},
		Delete: func(ctx context.Context, c api, o obj, options ...client.DeleteOption) error {
			send := func() error { return c.Delete(ctx, o, options...) }
			return write((&client.DeleteOptions{}).ApplyOptions(options).DryRun, send)
		},
	})
}

// finishOneWriteAtATime kills the move before its first write, and then after each write.
func (m *move) finishOneWriteAtATime() {
	m.Helper()
	runs := 0
	for err := errKilled; err != nil; runs++ {
		if err = m.run(m.killedAfter(min(runs, 1))); !errors.Is(err, errKilled) {
			m.Must(err)
		}
		if runs > 50 {
			m.Fatal("the move does not end")
		}
	}
	m.Logf("it took %d runs", runs)
	info, err := os.Stat(m.Backup)
	m.Must(err)
	if info.Mode().Perm() != 0o600 {
		m.Errorf("the backup has mode %v", info.Mode())
	}
	plan, err := adopt.Prepare(m.Context(), m.API, m.Request)
	m.Must(err)
	if len(plan.Steps) > 0 {
		m.Errorf("a run after the move has %d steps", len(plan.Steps))
	}
}

func (m *move) claims() []corev1.PersistentVolumeClaim {
	list := &corev1.PersistentVolumeClaimList{}
	m.Must(m.API.List(m.Context(), list, client.InNamespace(m.NS)))
	return list.Items
}

// wantNothingLost returns a function that checks for the same pods and claims.
func (m *move) wantNothingLost() func() {
	identities := func() []string {
		all := m.Identities()
		for _, claim := range m.claims() {
			all = append(all, fmt.Sprint(claim.Name, " ", claim.UID, " ", claim.DeletionTimestamp))
		}
		return all
	}
	before := identities()
	return func() {
		m.Helper()
		if after := identities(); !slices.Equal(after, before) {
			m.Errorf("the pods and claims were\n%q\nand are\n%q", before, after)
		}
	}
}

func TestAdoptMovesEveryRecording(t *testing.T) {
	t.Parallel()
	for _, name := range allRecordings {
		t.Run(name+"/live", func(t *testing.T) {
			t.Parallel()
			_, m := restoreToMove(t, name)
			defer m.wantNothingLost()()
			m.Must(m.run(m.API))
		})
		t.Run(name+"/git, killed after each write", func(t *testing.T) {
			t.Parallel()
			r, m := restoreToMove(t, name)
			defer m.wantNothingLost()()
			m.from(r.Manifest)
			m.finishOneWriteAtATime()
			for _, o := range r.Objects {
				if m.API.Get(t.Context(), m.Key(o.GetName()), o) == nil {
					t.Errorf("%s %s is left", o.GetKind(), o.GetName())
				}
			}
		})
	}
}

func TestAdoptMovesANativeSetWhoseClaimsWouldGoWithIt(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	volume := &corev1.PersistentVolume{}
	n.Must(yaml.Unmarshal([]byte(`{metadata: {name: `+n.NS+`}, spec: {storageClassName: `+n.NS+`,
		capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}`), volume))
	n.Must(n.API.Create(t.Context(), volume))
	m := newMove(n, n.Create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {
		serviceName: db, selector: {matchLabels: {app: db}},
		persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: `+n.NS+`,
			accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`).(*unstructured.Unstructured))
	n.Create(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: db},
		spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}}`)
	n.Eventually(func() error {
		if claims := m.claims(); len(n.Pods()) == 0 || len(claims[0].OwnerReferences) == 0 {
			return errors.New("the set does not own its claim yet")
		}
		return nil
	})
	defer m.wantNothingLost()()
	m.finishOneWriteAtATime()
}

func TestAdoptKeepsWhatKruiseTakesBackDuringTheDeletion(t *testing.T) {
	t.Parallel()
	_, m := restoreToMove(t, "sts-claims")
	defer m.wantNothingLost()()
	m.Patch(m.old, "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
	revisions := &appsv1.ControllerRevisionList{}
	m.Must(m.API.List(t.Context(), revisions, client.InNamespace(m.NS)))
	revision := &revisions.Items[0]
	saved := revision.DeepCopy()

	for m.old.GetDeletionTimestamp() == nil {
		if err := m.run(m.killedAfter(1)); !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		m.Must(m.API.Get(t.Context(), m.Key(m.old.GetName()), m.old))
	}
	m.Eventually(func() error {
		m.Must(m.API.Get(t.Context(), m.Key(m.old.GetName()), m.old))
		if slices.Contains(m.old.GetFinalizers(), metav1.FinalizerOrphanDependents) {
			return errors.New("the garbage collector is still at work")
		}
		return nil
	})
	takeBack := fmt.Sprintf("{metadata: {ownerReferences: [{apiVersion: %s, kind: StatefulSet, name: %s, uid: %s, "+
		"controller: true}]}}", m.old.GetAPIVersion(), m.old.GetName(), m.old.GetUID())
	m.Patch(revision, takeBack)
	m.Patch(&m.claims()[0], takeBack)
	m.finishOneWriteAtATime()

	m.Must(m.API.Get(t.Context(), m.Key(revision.Name), revision))
	if revision.UID == saved.UID || string(revision.Data.Raw) != string(saved.Data.Raw) {
		t.Errorf("want the revision made again as\n%s\ngot %s with\n%s",
			saved.Data.Raw, revision.UID, revision.Data.Raw)
	}
}

// Any write raises the generation of OpenKruise's UnitedDeployment, even that of a finalizer.
func TestAdoptStopsForANewSpecButNotForANewGeneration(t *testing.T) {
	t.Parallel()
	_, m := restoreToMove(t, "ud-dep")
	defer m.wantNothingLost()()
	plan, err := adopt.Prepare(t.Context(), m.API, m.Request)
	m.Must(err)

	m.Patch(m.old, "{spec: {replicas: 5}}")
	err = plan.Run(t.Context(), func(string) {})
	if err == nil || !strings.Contains(err.Error(), "its spec has changed") {
		t.Fatalf("got error %v", err)
	}
	m.Patch(m.old, "{spec: {replicas: 4}}")
	m.Must(plan.Run(t.Context(), func(string) {}))
}

func TestAdoptRefusesBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		recording, want string
		arrange         func(*recording.Recording, *move)
	}{
		{"sts-claims", "pods would restart", changeImage},
		{"ud-adv", "pods would restart", changeImage},
		{"eds-setting", "pods would restart", changeImage},
		{"ud-sts", "selector does not match pod", func(r *recording.Recording, m *move) {
			m.from(strings.ReplaceAll(r.Manifest, "app: "+r.Name, "app: other"))
		}},
		{"sts-claims", "typo", func(r *recording.Recording, m *move) {
			m.from(strings.Replace(r.Manifest, "{name: conf, mountPath", "{name: typo, mountPath", 1))
		}},
		{"sts-claims", "belongs to ConfigMap operator", func(r *recording.Recording, m *move) {
			owner := r.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: operator}}")
			r.Patch(m.old, "{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: operator, uid: "+
				string(owner.GetUID())+"}]}}")
		}},
		{"sts-claims", "has finalizer example.com/x", func(r *recording.Recording, m *move) {
			r.Patch(m.old, "{metadata: {finalizers: [example.com/x]}}")
		}},
		{"sts-inplace", "in the middle of an in-place update", func(r *recording.Recording, _ *move) {
			r.Patch(&r.Pods()[0], "{metadata: {labels: {lifecycle.apps.kruise.io/state: Updating}}}")
		}},
		{"eds-plain", "would keep deleting Tack's", func(r *recording.Recording, _ *move) {
			r.Rig.Namespace(r.TB).Create(r.Manifest)
		}},
		{"eds-setting", "is not from this move", func(r *recording.Recording, _ *move) {
			r.Create(r.Migrate(r.Manifest)[1])
		}},
	} {
		t.Run(c.recording+"/"+c.want, func(t *testing.T) {
			t.Parallel()
			r, m := restoreToMove(t, c.recording)
			c.arrange(r, m)
			m.wantRefusal(m.killedAfter(0), c.want)
		})
	}
}

func changeImage(r *recording.Recording, m *move) {
	m.from(strings.Replace(r.Manifest, "image: app:1", "image: app:9", 1))
}

func (m *move) wantRefusal(api client.Client, part string) {
	m.Helper()
	if err := m.run(api); err == nil || !strings.Contains(err.Error(), part) {
		m.Errorf("got error %v, want %q", err, part)
	}
	if _, err := os.Stat(m.Backup); err == nil {
		m.Error("a backup was written")
	}
}

func TestAdoptNamesTheRightsThatAreMissing(t *testing.T) {
	t.Parallel()
	_, m := restoreToMove(t, "sts-claims")
	m.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: mover},
		rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, create, delete]}]}`)
	m.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: mover},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mover},
		subjects: [{kind: User, name: mover}]}`)
	user, err := m.User("mover")
	m.Must(err)
	api, err := client.New(user.Config, client.Options{Scheme: m.API.Scheme()})
	m.Must(err)
	m.Eventually(func() error { return api.List(t.Context(), &corev1.PodList{}, client.InNamespace(m.NS)) })
	m.wantRefusal(api, "patch pods, patch statefulsets.apps.kruise.io, patch statefulsets.apps.tack.dev")
}

func TestAdoptDoesNotResumeAMoveWhosePodsAreGone(t *testing.T) {
	t.Parallel()
	_, m := restoreToMove(t, "eds-plain")
	if err := m.run(m.killedAfter(0)); !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	m.Must(m.API.Delete(t.Context(), m.old))
	m.Eventually(func() error {
		list := &corev1.PodList{}
		if m.Must(m.API.List(t.Context(), list, client.InNamespace(m.NS))); len(list.Items) > 0 {
			return errors.New("there are still pods")
		}
		return nil
	})
	if err := m.run(m.API); err == nil || !strings.Contains(err.Error(), "none of the pods and claims") {
		t.Errorf("got error %v", err)
	}
}

func TestAdoptStopsWaitingWhenTheWorkloadStalls(t *testing.T) {
	t.Parallel()
	r, m := restoreToMove(t, "sts-claims")
	m.from(strings.Replace(r.Manifest, "image: app:1", "image: app:9", 1) +
		"  updateStrategy: {rollingUpdate: {paused: true}}\n")
	defer m.wantNothingLost()()
	if err := m.run(m.API); err == nil || !strings.Contains(err.Error(), "it is Stalled: Paused") {
		t.Errorf("got error %v", err)
	}
}
