package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Unobserved is the state of a workload whose spec the manager has not seen yet.
const Unobserved = "Unobserved"

// View is the state of a workload at one moment. The commands print it for -o
// json.
type View struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is the condition that is True, of Ready, Reconciling and Stalled, or
	// else Unobserved. Reason and Message are that condition's.
	State   string `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Done counts the members, out of Total, that are ready on the target
	// revision.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Canary is true during an ExtendedDaemonSet's canary stage.
	Canary  bool                 `json:"canary,omitempty"`
	Rollout *v1alpha1.Rollout    `json:"rollout,omitempty"`
	Plugins []v1alpha1.PluginUse `json:"plugins,omitempty"`
	// StrategyFault is the message of StrategyReady, if that is False.
	StrategyFault string `json:"strategyFault,omitempty"`
	// SettingsRefused is true if StrategyReady is False because a plugin
	// refused its settings.
	SettingsRefused bool `json:"settingsRefused,omitempty"`
	// PluginBusy is true if StrategyReady is False because a plugin is waiting
	// for the sandbox.
	PluginBusy bool `json:"pluginBusy,omitempty"`
	// PluginLoading is true if StrategyReady is False because a plugin is being
	// compiled, and so has yet to accept its settings.
	PluginLoading bool `json:"pluginLoading,omitempty"`
	// Drains is set while Tack governs node drains. DrainsMessage is the message
	// of DrainsGoverned, which also says why Tack cannot govern them.
	Drains        *v1alpha1.DrainStatus `json:"drains,omitempty"`
	DrainsMessage string                `json:"drainsMessage,omitempty"`
	// Pods are sorted by group and name.
	Pods []Pod `json:"pods,omitempty"`
	// Containers take the place of pods for a ContainerRecreateRequest.
	Containers []v1alpha1.ContainerRecreateState `json:"containers,omitempty"`
}

// Pod is one pod of a view.
type Pod struct {
	Name string `json:"name"`
	Node string `json:"node,omitempty"`
	// Group is the pod's subset or StatefulSet, or else the zone of its node.
	Group       string `json:"group,omitempty"`
	Revision    string `json:"revision"`
	Ready       bool   `json:"ready"`
	Terminating bool   `json:"terminating,omitempty"`
	Restarts    int    `json:"restarts,omitempty"`
	// Waiting is why a container is not running, such as CrashLoopBackOff.
	Waiting string `json:"waiting,omitempty"`
	// Evictable is true if Tack has marked the pod as one that a drain may choose.
	Evictable bool `json:"evictable,omitempty"`
	// Unchanged is true if a RolloutGroup's rollout does not change the template
	// of the pod's set. The pod is then on both revisions, and Revision is the
	// target.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Target returns the revision that pods are moving to, if there is one.
func (v *View) Target() string {
	switch {
	case v.Rollout == nil:
		return ""
	case v.Rollout.Phase == v1alpha1.RolloutAborted:
		return v.Rollout.StableRevision
	}
	return v.Rollout.Revision
}

// LostNodes returns the names of the lost nodes that count against
// maxUnavailable.
func (v *View) LostNodes() (names []string) {
	if v.Rollout == nil {
		return nil
	}
	for _, node := range v.Rollout.LostNodes {
		if node.State == v1alpha1.LossCounted {
			names = append(names, node.Name)
		}
	}
	return names
}

// View reads the workload and its pods. It groups the pods by the label that by
// names, on the pod or else on its node. If by is empty, it groups them by
// subset, set or zone.
func (w *Workload) View(ctx context.Context, by string) (*View, error) { return w.view(ctx, w.api, by) }

func (w *Workload) view(ctx context.Context, from client.Reader, by string) (*View, error) {
	if err := w.refresh(ctx, from); err != nil {
		return nil, err
	}
	v := w.summary()
	if w.Kind() == kinds.ContainerRecreateRequest {
		w.addContainers(v)
		return v, nil
	}
	all, wanted, err := w.pods(ctx, from)
	if err != nil {
		return nil, err
	}
	for _, pod := range all {
		p := w.describe(pod)
		p.Group, err = w.groupOf(ctx, pod, by)
		if err == nil && w.group != nil {
			err = w.placeInGroup(ctx, v, pod, &p)
		}
		if err != nil {
			return nil, err
		}
		v.Pods = append(v.Pods, p)
		if p.Ready && !p.Terminating && p.Revision == v.Target() {
			v.Done++
		}
	}
	slices.SortFunc(v.Pods, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	// A pod keeps its old revision label if the new revision would not change the pod, as after an
	// adoption or a patch to another subset. Only the manager's count includes such pods.
	if v.State != Unobserved && v.Rollout != nil && v.Target() == v.Rollout.Revision {
		counted, _, _ := unstructured.NestedInt64(w.Object.Object, "status", "updatedReadyReplicas")
		v.Done = max(v.Done, int(counted))
	}
	v.Total, v.Done = wanted, min(v.Done, wanted)
	return v, nil
}

// summary returns the part of the view that comes from status alone.
func (w *Workload) summary() *View {
	recorded, current := w.recorded()
	v := &View{
		Kind: w.Object.GetKind(), Namespace: w.Object.GetNamespace(), Name: w.Object.GetName(),
		State: Unobserved, Message: "the manager has not seen this spec yet; if that lasts, check that it runs",
		Rollout: recorded.Rollout, Plugins: recorded.Plugins, Drains: recorded.Drains,
	}
	if !w.group.isCurrent() {
		v.Message = "the manager has not taken up the latest change to the StatefulSets yet; " +
			"if that lasts, check that it runs"
	}
	if c := status.State(&recorded); current && c != nil {
		v.State, v.Reason, v.Message = c.Type, c.Reason, c.Message
	}
	c := meta.FindStatusCondition(recorded.Conditions, v1alpha1.ConditionStrategyReady)
	if c != nil && c.Status == metav1.ConditionFalse {
		v.StrategyFault = c.Reason + ": " + c.Message
		v.SettingsRefused = current && c.Reason == v1alpha1.ReasonInvalidSettings
		v.PluginBusy, v.PluginLoading = c.Reason == v1alpha1.ReasonPluginBusy, strategy.IsLoading(c)
	}
	if c := meta.FindStatusCondition(recorded.Conditions, v1alpha1.ConditionDrainsGoverned); c != nil {
		v.DrainsMessage = c.Message
	}
	_, v.Canary, _ = unstructured.NestedFieldNoCopy(w.Object.Object, "status", "canary")
	return v
}

func (w *Workload) addContainers(v *View) {
	var status v1alpha1.ContainerRecreateRequestStatus
	w.decode(&status, "status")
	v.Containers, v.Total, v.Rollout = status.ContainerRecreateStates, len(status.ContainerRecreateStates), nil
	for _, container := range v.Containers {
		if container.Phase == v1alpha1.RecreateSucceeded {
			v.Done++
		}
	}
}

func (w *Workload) describe(pod *corev1.Pod) Pod {
	var item abi.Item
	items.AddFailures(&item, pod, nil)
	return Pod{
		Name: pod.Name, Node: pod.Spec.NodeName, Revision: w.Kind().RevisionOf(w.Object.GetName(), pod),
		Ready: pods.IsReady(pod), Terminating: pod.DeletionTimestamp != nil, Restarts: item.Restarts,
		Waiting: item.WaitingReason, Evictable: pod.Labels[v1alpha1.LabelEvictable] != "",
	}
}

// groupOf returns the value of a label on a pod, or else on its node. A user
// who may not list nodes sees all pods in one group. An empty label means the
// kind's own grouping.
func (w *Workload) groupOf(ctx context.Context, pod *corev1.Pod, label string) (string, error) {
	if label == "" && w.group != nil {
		return w.group.setOf(pod), nil
	}
	label = cmp.Or(label, w.Kind().GroupLabel, corev1.LabelTopologyZone)
	node := pod.Spec.NodeName
	if value, ok := pod.Labels[label]; ok || node == "" {
		return value, nil
	}
	if _, known := w.nodes[node]; !known && !w.nodesHidden {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
		err := w.api.List(ctx, list)
		w.nodesHidden = apierrors.IsForbidden(err)
		if err != nil && !w.nodesHidden {
			return "", fmt.Errorf("listing nodes: %w", err)
		}
		w.nodes[node] = nil // If the node is gone, do not list again for it.
		for i := range list.Items {
			w.nodes[list.Items[i].Name] = list.Items[i].Labels
		}
	}
	return w.nodes[node][label], nil
}
