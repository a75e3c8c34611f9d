package daemonset_test

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/kube"
)

func TestOTASetsEachPodsConditionOnceAndCleansUp(t *testing.T) {
	for name, leave := range map[string]func(*fixture){
		"for a rolling update": func(f *fixture) { f.DS.Annotations[keyStrategy] = "Auto" },
		"for Kubernetes' own": func(f *fixture) {
			f.DS.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
			f.DS.Generation++
		},
		"for nothing": func(f *fixture) { delete(f.DS.Annotations, keyStrategy) },
	} {
		t.Run("when it is left "+name, func(t *testing.T) {
			f := newFixture(t, "oObn", keyStrategy, "OTA", keyBudget, "ignored")
			f.reconcile()
			if r := f.storedStatus().Rollout; r.Phase != v1alpha1.RolloutHolding {
				t.Errorf("the rollout is %+v", r)
			}
			for i, want := range []corev1.ConditionStatus{"True", "True", "True", "False"} {
				c := pods.Condition(f.Pods[i], v1alpha1.PodNeedUpgrade)
				if c == nil || c.Status != want || c.Message != "controllerrevision: new" {
					t.Errorf("pod %d has %+v, want %s", i, c, want)
				}
			}
			if a := f.reconcile(); !a.idle() {
				t.Errorf("a second reconcile writes %+v", a)
			}

			leave(f)
			if a := f.reconcile(); a.patched != 4 || !f.hasStatus() {
				t.Errorf("want 4 pods cleaned up before the status goes, got %+v", a)
			}
			optedIn := f.DS.Annotations[keyStrategy] != ""
			if a := f.reconcile(); a.patched > 0 || f.hasStatus() != optedIn {
				t.Errorf("left behind: %+v", a)
			}
		})
	}
}

func (f *fixture) requestPull(pod int, hash string) {
	f.Pods[pod].Status.Conditions = append(f.Pods[pod].Status.Conditions,
		corev1.PodCondition{
			Type: v1alpha1.PodImageReady, Status: corev1.ConditionFalse, Message: v1alpha1.OTAMessagePrefix + hash,
		})
}

func TestOnlyARequestOfAnOldPodForTheTemplateStartsAPull(t *testing.T) {
	f := newFixture(t, "oootn", keyStrategy, "OTA")
	f.requestPull(1, "new")
	f.requestPull(2, "earlier")
	f.requestPull(3, "new")
	f.requestPull(4, "new")
	if jobs := f.reconcile().jobs; len(jobs) != 1 || jobs[0].Name != "image-pre-pull-n001-old-new" {
		t.Errorf("got %v", jobs)
	}
}

func TestHowAPullEnds(t *testing.T) {
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "no \x1b[2Jluck"}}
	}
	ended := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason}}
	}
	type states = []corev1.ContainerState
	cases := map[string]struct {
		phase  corev1.PodPhase
		states states
		age    time.Duration
		// Either the condition's reason and part of its message, or the time to wait.
		reason, message string
		wait            time.Duration
	}{
		"containerd cannot start the containers": {
			"Failed", states{ended("StartError"), ended("StartError")}, 0, "PullImageSuccess",
			"controllerrevision: new", 0,
		},
		"CRI-O cannot create them": {
			"Pending", states{waiting("CreateContainerError")}, 0, "PullImageSuccess", "controllerrevision: new", 0,
		},
		"the pod succeeds": {
			"Succeeded", states{ended("Completed")}, 0, "PullImageSuccess", "controllerrevision: new", 0,
		},
		"one image is still on its way": {
			"Pending", states{ended("StartError"), waiting("ContainerCreating")}, time.Minute, "", "", 9 * time.Minute,
		},
		"a registry's error gets another try": {
			"Pending", states{waiting("ErrImagePull")}, time.Second, "", "", 29 * time.Second,
		},
		"a registry's error lasts": {
			"Pending", states{waiting("ImagePullBackOff")}, time.Minute, "PullImageFail",
			"app:new: ImagePullBackOff: no", 0,
		},
		"the name is no image": {
			"Pending", states{waiting("InvalidImageName")}, 0, "PullImageFail", "InvalidImageName", 0,
		},
		"the kubelet refuses the pod": {
			"Failed", nil, 0, "PullImageFail",
			"Job image-pre-pull-n000-old-new did not pull the images: pod puller failed", 0,
		},
		"nothing happens until the deadline": {
			"Pending", nil, 10 * time.Minute, "PullImageFail", "did not finish within 10m0s", 0,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "o", keyStrategy, "OTA")
			f.requestPull(0, "new")
			job := f.reconcile().jobs[0]
			puller := &corev1.Pod{Status: corev1.PodStatus{Phase: tc.phase}}
			puller.ObjectMeta = metav1.ObjectMeta{Namespace: "ns", Name: "puller", Labels: job.Spec.Template.Labels}
			puller.OwnerReferences = []metav1.OwnerReference{{UID: job.UID, Controller: new(true)}}
			for _, state := range tc.states {
				puller.Status.ContainerStatuses = append(puller.Status.ContainerStatuses, corev1.ContainerStatus{
					Image: "app:new", State: state,
				})
			}
			f.Store.Add(kube.ControllerManager, puller)
			f.Sleep(tc.age)

			a := f.reconcile()
			c := pods.Condition(f.Pods[0], v1alpha1.PodImageReady)
			if c.Reason != tc.reason || !strings.Contains(c.Message, tc.message) ||
				strings.Contains(c.Message, "\x1b") ||
				(c.Status == corev1.ConditionTrue) != (tc.reason == "PullImageSuccess") {
				t.Fatalf("got %+v", c)
			}
			if tc.reason == "" {
				if !a.idle() || a.requeueAfter != tc.wait {
					t.Errorf("got %+v, want only a requeue after %s", a, tc.wait)
				}
				return
			}
			if again := f.reconcile(); f.Store.Latest(job) != nil || !again.idle() {
				t.Errorf("the Job stays or comes back: %+v, then %+v", a, again)
			}
		})
	}
}
