//go:build linux && realnode

package databases_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

// gate is a readiness gate of the new revision. It lets the test hold a member back after its update
// and before Tack can go on, however slow the machine is.
const gate = "example.com/released"

// scenario is a database that runs from its example.
type scenario struct {
	*fixture

	db database
	// lastNumber is the last that any writer has tried to store.
	lastNumber int
}

// testRolloutAndDrain has a client write throughout.
func (s *scenario) testRolloutAndDrain(t *testing.T) {
	// Without the plugin, the highest ordinal would go first.
	s.lead(s.member(replicas - 1))
	witness := s.startWitness()
	finish := s.WatchPods(s.hasMajority)

	s.expectOneSwitchover("the rollout", s.rollOut)
	want := map[string]string{s.member(0): "follower", s.member(1): "follower", s.member(2): "follower"}
	if diff := cmp.Diff(want, witness.take()); diff != "" {
		t.Errorf("the members' roles when the rollout took their pods (-want +got):\n%s", diff)
	}

	leader := s.expectOneSwitchover("the drain", s.drain)
	if diff := cmp.Diff(map[string]string{leader: "follower"}, witness.take()); diff != "" {
		t.Errorf("the members' roles when the drain took their pods (-want +got):\n%s", diff)
	}
	finish()
}

// expectOneSwitchover fails the test unless a disruption changes the leader exactly once and loses no
// acknowledged write. It returns the former leader.
func (s *scenario) expectOneSwitchover(what string, disrupt func(leader string, w *writer)) string {
	s.Helper()
	from, began := s.awaitSettled(), time.Now()
	before, w := s.termOf(from), s.startWriter()
	disrupt(from, w)
	to := s.awaitSettled()
	w.finish(to)
	if changes := s.termOf(to) - before; changes != 1 || to == from {
		s.Errorf("%s changed the leader %d times, from %s to %s", what, changes, from, to)
	}
	s.Logf("%s took %.0f s and moved the leader from %s to %s; %s", what, time.Since(began).Seconds(), from, to, w)
	return from
}

// hasMajority is the check of a watch on pods.
func (s *scenario) hasMajority(all []*corev1.Pod) error {
	var serving []string
	for _, pod := range all {
		if pod.Labels["app"] == s.name && pod.DeletionTimestamp == nil && pods.IsReady(pod) {
			serving = append(serving, pod.Name)
		}
	}
	if len(serving) < replicas-1 {
		return fmt.Errorf("only %v are in service", serving)
	}
	return nil
}

// rollOut updates the image, and for a while holds back the first member that has it.
func (s *scenario) rollOut(leader string, w *writer) {
	image := node.Registry.Reference("base:v2")
	s.patchTemplate(fmt.Sprintf(`{spec: {readinessGates: [{conditionType: %s}], containers: [{name: %s, image: %q}]}}`,
		gate, s.name, image))
	updated := func() (names []string) {
		for _, pod := range s.Pods() {
			if pod.Spec.Containers[0].Image == image {
				names = append(names, pod.Name)
			}
		}
		return names
	}
	s.Eventually(func() error {
		if len(updated()) == 0 {
			return errors.New("no member is updated")
		}
		return nil
	})
	first := updated()[0]
	// The member rejoins first, so that it is behind for no reason but the test's.
	s.Eventually(func() error { return s.db.follows(s.Context(), first) })
	release := s.db.holdBack(first, leader)
	s.Eventually(func() error {
		err := s.db.follows(s.Context(), first)
		if _, refused := errors.AsType[*statusError](err); !refused {
			return errors.Join(fmt.Errorf("%s does not say that it is behind", first), err)
		}
		return nil
	})
	untouched := s.Identities()

	s.Eventually(func() error { return s.holdsFor(first) })
	// The other members go on serving. This also gives Tack several samples to go wrong on.
	w.awaitWrites(100)
	s.Eventually(func() error { return s.holdsFor(first) })
	if now := s.Identities(); !slices.Equal(now, untouched) {
		s.Fatalf("while %s was behind, the pods changed from %q to %q", first, untouched, now)
	}
	release()
}

// holdsFor returns nil if all pods are ready, and the rollout says that it waits for a member to catch up.
func (s *scenario) holdsFor(member string) error {
	s.openGates()
	status := s.group().Status
	if r := status.Rollout; status.ReadyReplicas != replicas || r.Phase != v1alpha1.RolloutHolding ||
		!strings.Contains(r.Reason, "waiting for "+member+" to catch up") {
		return fmt.Errorf("%d pods are ready, and the rollout is %s: %s", status.ReadyReplicas, r.Phase, r.Reason)
	}
	return nil
}

// drain cordons the leader's node and asks to evict the leader's pod until it may, as kubectl drain does.
func (s *scenario) drain(leader string, _ *writer) {
	pod, err := s.pod(s.Context(), leader)
	s.Must(err)
	if err := s.evict(pod); !apierrors.IsTooManyRequests(err) {
		s.Fatalf("evicting the leader from a node that is not cordoned gave %v, want status 429", err)
	}
	s.mustSucceed(s.kubectl("cordon", pod.Spec.NodeName))
	defer func() { s.mustSucceed(s.kubectl("uncordon", pod.Spec.NodeName)) }()
	s.Eventually(func() error {
		err := s.evict(pod)
		if !apierrors.IsTooManyRequests(err) {
			s.Must(err)
		}
		return err
	})
	s.Eventually(func() error {
		next, err := s.pod(s.Context(), leader)
		if err == nil && (next.Spec.NodeName == "" || next.Spec.NodeName == pod.Spec.NodeName) {
			err = fmt.Errorf("%s is on node %q", leader, next.Spec.NodeName)
		}
		return err
	})
}

// evict asks once. The usual client would repeat a refused request by itself.
func (s *scenario) evict(pod *corev1.Pod) error {
	return s.Client.CoreV1().RESTClient().Post().Namespace(s.NS).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: pod.Name}}).Do(s.Context()).Error()
}

// patchTemplate changes the pod template with a strategic merge patch, written as YAML.
func (s *scenario) patchTemplate(patch string) {
	s.Helper()
	data, err := yaml.YAMLToJSON([]byte("{spec: {template: " + patch + "}}"))
	s.Must(err)
	_, err = s.Client.AppsV1().StatefulSets(s.NS).
		Patch(s.Context(), s.name, types.StrategicMergePatchType, data, metav1.PatchOptions{})
	s.Must(err)
}

// openGates lets every pod that has the gate become ready.
func (s *scenario) openGates() {
	s.Helper()
	open := client.RawPatch(types.StrategicMergePatchType,
		fmt.Appendf(nil, `{"status": {"conditions": [{"type": %q, "status": "True"}]}}`, gate))
	for _, pod := range s.Pods() {
		if len(pod.Spec.ReadinessGates) > 0 && pods.Condition(&pod, gate) == nil {
			s.Must(client.IgnoreNotFound(s.API.Status().Patch(s.Context(), &pod, open)))
		}
	}
}

// awaitSettled waits until Tack has nothing left to do and the followers are caught up, and returns
// the leader.
func (s *scenario) awaitSettled() (leader string) {
	s.Helper()
	s.Eventually(func() (err error) {
		s.openGates()
		if err = s.rolledOut(); err == nil {
			leader, err = s.findLeader()
		}
		return err
	})
	return leader
}

func (s *scenario) rolledOut() error {
	set := &appsv1.StatefulSet{}
	s.Must(s.API.Get(s.Context(), s.Key(s.name), set))
	status := s.group().Status
	if len(status.Sets) != 1 || status.Sets[0].ObservedGeneration != set.Generation ||
		status.UpdatedReplicas != replicas || status.ReadyReplicas != replicas ||
		!meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) ||
		status.Rollout != nil && len(status.Rollout.Preparations) > 0 {
		return fmt.Errorf("the group is not settled: %+v", status.Conditions)
	}
	return nil
}

// findLeader fails unless there is one leader, and the other members follow it.
func (s *scenario) findLeader() (string, error) {
	var leaders []string
	for i := range replicas {
		leads, err := s.db.leads(s.Context(), s.member(i))
		if leads {
			leaders = append(leaders, s.member(i))
		} else if err == nil {
			err = s.db.follows(s.Context(), s.member(i))
		}
		if err != nil {
			return "", err
		}
	}
	if len(leaders) != 1 {
		return "", fmt.Errorf("the leaders are %v", leaders)
	}
	return leaders[0], nil
}

// lead makes a member the leader, and returns its name.
func (s *scenario) lead(member string) string {
	s.Helper()
	s.Eventually(func() error {
		if leader := s.awaitSettled(); leader != member {
			return errors.Join(fmt.Errorf("%s leads", leader), s.db.moveLeader(s.Context(), leader, member))
		}
		return nil
	})
	return member
}

func (s *scenario) termOf(leader string) (term int) {
	s.Helper()
	s.Eventually(func() (err error) {
		term, err = s.db.term(s.Context(), leader)
		return err
	})
	return term
}
