package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/agent"
	"tack.dev/tack/host/internal/agent/agenttest"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

// foreign begins the names of objects that look like a workload's, but are not.
const foreign = "foreign-"

// storm keeps every kind rolling while the test breaks things.
type storm struct {
	*site
	*checker
	node *agenttest.Node
	// requests has the ContainerRecreateRequests so far, by pod.
	requests map[string][]*unstructured.Unstructured
}

func TestNoPromiseBreaksWhenLeadersAndTheAPIServerDie(t *testing.T) {
	s := &storm{site: newSite(t), requests: map[string][]*unstructured.Unstructured{}}
	s.startAgent()
	all := s.deploy(append(workloads("", fleet), groupedSet()))
	bystanders := s.addBystanders(all)
	s.checker = s.startChecker(all)
	before := len(s.Writes())

	// Each leader lives to take a few pods out of service. The count decides
	// whether it dies within a batch or after one.
	for i, disruptions := range []int{1, 4, 9, 2, 13, 6} {
		if i == 3 {
			s.rollUntil(5, func() {})
			s.Must(s.RestartAPIServer(t.Context()))
		}
		s.killLeaderAfter(disruptions)
	}

	s.Eventually(func() error { return errors.Join(s.roll(false)...) })
	s.wantSilence()
	s.Must(s.err())
	s.wantEachContainerStoppedOnce()
	if now := s.bystanders(); !maps.Equal(now, bystanders) {
		t.Errorf("the claims and foreign objects were %v, and are %v", bystanders, now)
	}
	for _, write := range s.Writes()[before:] {
		if !write.DryRun && (write.Resource == "persistentvolumeclaims" || strings.HasPrefix(write.Name, foreign)) {
			t.Errorf("Tack made the write %+v", write)
		}
	}
	for _, w := range all {
		t.Logf("%s rolled out %d times", w.name(), w.version)
	}
}

// startAgent adds a node with an agent, and pods whose containers it restarts.
func (s *storm) startAgent() {
	s.node = agenttest.Start(s.TB, s.Client, s.NS)
	user, err := shipped.Agent(s.Context(), s.Cluster, s.node.Name)
	s.Must(err)
	var running sync.WaitGroup
	running.Go(func() {
		options := agent.Options{NodeName: s.node.Name, Sockets: []string{s.node.Socket}, Logger: hclog.NewNullLogger()}
		if err := agent.Run(s.Context(), user.Config, options); err != nil {
			s.Error(err)
		}
	})
	s.Cleanup(running.Wait)
	for _, name := range []string{"cache", "queue"} {
		s.create(restartable(name, s.node.Name))
		s.requests[name] = nil
	}
}

// addBystanders leaves a claim behind by scaling, and gives each workload a pod and
// a revision that have its labels but another controller.
func (s *storm) addBystanders(all []*workload) map[string]string {
	db := all[0]
	db.size--
	s.Patch(db.object, fmt.Sprintf("{spec: {replicas: %d}}", db.size))
	owner := s.create(object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}`))
	for _, w := range all {
		metadata := fmt.Sprintf(`metadata: {name: %s%s-0, labels: {app: %[2]s, %s: %[2]s, %[4]s: "true"},
			ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %q, controller: true}]}`,
			foreign, w.name(), v1alpha1.LabelExtendedDaemonSet, v1alpha1.LabelManaged, owner.GetUID())
		s.create(object(`{apiVersion: v1, kind: Pod, ` + metadata + `, ` +
			`spec: {schedulerName: none, containers: [{name: app, image: old}]}}`))
		s.create(object(`{apiVersion: apps/v1, kind: ControllerRevision, ` + metadata + `, revision: 1, data: {}}`))
	}
	s.awaitSettled(all)
	found := s.bystanders()
	if want := fleet + 2*len(all); len(found) != want {
		s.Fatalf("want %d claims and foreign objects, got %v", want, found)
	}
	return found
}

// bystanders returns the version of each claim and foreign object.
func (s *storm) bystanders() map[string]string {
	versions := map[string]string{}
	for _, o := range s.list("v1 PersistentVolumeClaim", "v1 Pod", "apps/v1 ControllerRevision") {
		if o.GetKind() == "PersistentVolumeClaim" || strings.HasPrefix(o.GetName(), foreign) {
			versions[o.GetKind()+" "+o.GetName()] = o.GetResourceVersion()
		}
	}
	return versions
}

// list returns the namespace's objects of some kinds, each given as "v1 Pod".
func (s *site) list(kinds ...string) (all []*unstructured.Unstructured) {
	s.Helper()
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		version, kind, _ := strings.Cut(kind, " ")
		list.SetAPIVersion(version)
		list.SetKind(kind + "List")
		s.Must(s.API.List(s.Context(), list, client.InNamespace(s.NS)))
		all = append(all, pointers(list.Items)...)
	}
	return all
}

// killLeaderAfter sends SIGKILL the moment that so many more pods are seen to go
// out of service.
func (s *storm) killLeaderAfter(disruptions int) {
	// A leader that lost the Lease by itself meanwhile does not count.
	for killed := false; !killed; {
		leader := s.leader()
		s.rollUntil(disruptions, func() { killed = leader.Err() == nil && leader.Kill() == nil })
	}
}

// rollUntil keeps everything rolling until that many pods have gone out of
// service. It calls then at once, from the checker's watch.
func (s *storm) rollUntil(disruptions int, then func()) {
	var tripped atomic.Bool
	s.locked(func() {
		s.fuse, s.tripwire = disruptions, func() {
			then()
			tripped.Store(true)
		}
	})
	s.Eventually(func() error {
		if unfinished := s.roll(true); !tripped.Load() {
			return fmt.Errorf("fewer than %d pods went out of service: %w", disruptions, errors.Join(unfinished...))
		}
		return nil
	})
}

// roll promotes the canaries that are up, and returns why each unfinished rollout
// or request is. With more, it follows each finished one with another.
func (s *storm) roll(more bool) (unfinished []error) {
	s.Must(s.err())
	for _, w := range s.workloads {
		var ready bool
		s.locked(func() {
			own := w.among(slices.Collect(maps.Values(s.pods)))
			ready = w.inCanary() && slices.ContainsFunc(own, func(pod *corev1.Pod) bool {
				return isServing(pod) && w.isUpdated(pod)
			})
			w.promoted = w.promoted || ready
		})
		if ready {
			s.Request(w.object, v1alpha1.VerbPromote)
		}
		if err := s.settled(w); err != nil {
			unfinished = append(unfinished, err)
		} else if more {
			s.locked(func() { w.version, w.promoted = w.version+1, false })
			s.Patch(w.object, fmt.Sprintf("[{op: add, path: %s/spec/containers/0/image, value: %s}]",
				w.template, w.image()))
		}
	}
	for pod, made := range s.requests {
		if err := s.restarted(pod); err != nil {
			unfinished = append(unfinished, err)
		} else if more {
			s.requests[pod] = append(made, s.create(recreateRequest(fmt.Sprint(pod, "-", len(made)), pod)))
		}
	}
	return unfinished
}

// restarted returns why a pod's last request is not over, and fails if it failed.
func (s *storm) restarted(name string) error {
	if made := s.requests[name]; len(made) > 0 {
		crr := &v1alpha1.ContainerRecreateRequest{}
		s.Must(s.API.Get(s.Context(), client.ObjectKeyFromObject(made[len(made)-1]), crr))
		if crr.Status.CompletionTime == nil || len(crr.Finalizers) > 0 {
			return fmt.Errorf("request %s is not over: %+v", crr.Name, crr.Status)
		}
		if !meta.IsStatusConditionTrue(crr.Status.Conditions, v1alpha1.ConditionReady) {
			s.Fatalf("request %s failed: %+v", crr.Name, crr.Status)
		}
	}
	pod := &corev1.Pod{}
	if s.Must(s.API.Get(s.Context(), s.Key(name), pod)); !isServing(pod) {
		return fmt.Errorf("pod %s is out of service: %v", name, pod.Status.Conditions)
	}
	return nil
}

func (s *storm) wantEachContainerStoppedOnce() {
	for pod, made := range s.requests {
		var want []string
		for i := range made {
			want = append(want, fmt.Sprintf("stop %s/a#%d", pod, i), fmt.Sprintf("stop %s/b#%d", pod, i))
		}
		got := slices.DeleteFunc(s.node.Calls(), func(call string) bool { return !strings.Contains(call, " "+pod+"/") })
		if len(want) == 0 || !slices.Equal(got, want) {
			s.Errorf("the runtime had %q, want %q", got, want)
		}
		s.Logf("pod %s had %d requests", pod, len(made))
	}
}
