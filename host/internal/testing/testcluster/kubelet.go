package testcluster

import (
	"bytes"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// Words that make a simulated container misbehave when its image contains them,
// as in "example.com/app:crash".
const (
	// NeverReadyImage runs, but never becomes ready.
	NeverReadyImage = "never-ready"
	// CrashImage is in CrashLoopBackOff, and restarts every second.
	CrashImage = "crash"
)

// Annotations that steer one simulated pod.
const (
	// AnnotationReadyDelay, a duration such as "2s", replaces Options.ReadyDelay.
	AnnotationReadyDelay = "testcluster.tack.dev/ready-delay"
	// AnnotationUnready keeps the pod's containers unready while it is present,
	// like a failing probe.
	AnnotationUnready = "testcluster.tack.dev/unready"
	// AnnotationSlowStop keeps a deleted pod running while it is present. A
	// finalizer does not: the pod stops, and its controller replaces it.
	AnnotationSlowStop = "testcluster.tack.dev/slow-stop"
)

const (
	// labelKubelet marks the nodes that kwok serves.
	labelKubelet = "testcluster.tack.dev/kubelet"
	// messagePodStopped marks a pod that kwok is about to delete.
	messagePodStopped = "The pod is stopped."
	// messageKubeletStopped keeps kwok off a pod whose node is down. The label
	// alone would do that a moment too late, as nodes come on another watch.
	messageKubeletStopped = "The node's kubelet is stopped."
)

var (
	//go:embed kubelet/stage.jq
	stageQuery string
	//go:embed kubelet/status.tmpl
	statusTemplate string
)

// kubeletStages returns kwok's configuration. Its stock stages will not do: they
// ignore image changes and force readiness gates to True. Here one query picks a
// pod's next stage, so that stages exclude each other, and one template writes
// the status.
func kubeletStages(readyDelay time.Duration) ([]byte, error) {
	type object = map[string]any
	constants := strings.NewReplacer(
		"NEVER_READY_IMAGE", strconv.Quote(NeverReadyImage),
		"CRASH_IMAGE", strconv.Quote(CrashImage),
		"ANNOTATION_UNREADY", strconv.Quote(AnnotationUnready),
		"ANNOTATION_SLOW_STOP", strconv.Quote(AnnotationSlowStop),
		"MESSAGE_KUBELET_STOPPED", strconv.Quote(messageKubeletStopped),
		"MESSAGE_POD_STOPPED", strconv.Quote(messagePodStopped),
	)
	podStage := func(name string, delay object, then ...object) object {
		patch := object{
			"subresource": "status",
			"template":    fmt.Sprintf("{{ $stage := %q }}\n%s", name, constants.Replace(statusTemplate)),
		}
		query := object{"key": constants.Replace(stageQuery), "operator": "In", "values": []string{name}}
		return object{
			"resourceRef": object{"apiGroup": "v1", "kind": "Pod"},
			"selector":    object{"matchExpressions": []object{{"jq": query}}},
			"delay":       delay,
			"steps":       append([]object{{"patch": patch}}, then...),
		}
	}

	var config bytes.Buffer
	for name, spec := range map[string]object{
		// kwok deletes by name. The patch goes first because it fails on any
		// other version of the pod, which protects a StatefulSet's replacement.
		"stop": podStage("stop", nil, object{"delete": true}),
		"sync": podStage("sync", nil),
		"ready": podStage("ready", object{
			"durationMilliseconds": readyDelay.Milliseconds(),
			"durationFrom": object{"jq": object{
				"expression": fmt.Sprintf(".metadata.annotations[%q]", AnnotationReadyDelay),
			}},
		}),
		"crash": podStage("crash", object{"durationMilliseconds": 1000}),
		// kwok serves nodes only if they have a stage. This one never matches,
		// so nodes stay as tests set them.
		"node": {
			"resourceRef": object{"apiGroup": "v1", "kind": "Node"},
			"selector":    object{"matchLabels": object{labelKubelet: "never"}},
		},
	} {
		document, err := yaml.Marshal(object{
			"apiVersion": "kwok.x-k8s.io/v1alpha1", "kind": "Stage",
			"metadata": object{"name": name}, "spec": spec,
		})
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&config, "---\n%s", document)
	}
	return config.Bytes(), nil
}
