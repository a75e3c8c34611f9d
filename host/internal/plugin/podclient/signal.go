package podclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"tack.dev/tack/host/api/v1alpha1"
)

// SignalTimeout is how long a pod has to answer a signal's request.
const SignalTimeout = 5 * time.Second

// CheckSignal finds the mistakes in a signal that need no pod to be found. An error starts with the
// name of the field.
func CheckSignal(signal *v1alpha1.HTTPSignal) error {
	_, err := exampleVariables().url(signal.Path)
	return cmp.Or(checkPort(signal.Port), err, checkJSONPath(signal.JSONPath))
}

// Sample asks a pod of the named workload for a signal, which must have passed CheckSignal.
func (c *Client) Sample(
	ctx context.Context, signal *v1alpha1.HTTPSignal, pod *corev1.Pod, workload string,
) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, SignalTimeout)
	defer cancel()
	got, err := c.send(ctx, request{
		pod: pod, port: signal.Port, method: http.MethodGet, path: signal.Path,
		variables: variablesOf(pod, workload), timeout: SignalTimeout,
	})
	if err != nil {
		return 0, err
	}
	switch failure := got.failure(); {
	case signal.JSONPath == "":
		return asNumber(failure == nil), nil
	case failure != nil:
		return 0, failure
	}
	return pick(signal.JSONPath, got.body)
}

func asNumber(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}

// checkJSONPath accepts one expression. It refuses recursive descent, whose cost a pod could
// multiply with a deeply nested answer.
func checkJSONPath(path string) error {
	if path == "" {
		return nil
	}
	parsed, err := jsonpath.Parse("", path)
	if err != nil || len(parsed.Root.Nodes) != 1 || parsed.Root.Nodes[0].Type() != jsonpath.NodeList ||
		!isPlain(parsed.Root) {
		return errors.New(`jsonPath: it must be one expression in braces, such as {.timeline}, with no ".." or range`)
	}
	return nil
}

func isPlain(node jsonpath.Node) bool {
	switch node := node.(type) {
	case *jsonpath.ListNode:
		return !slices.ContainsFunc(node.Nodes, func(inner jsonpath.Node) bool { return !isPlain(inner) })
	case *jsonpath.UnionNode:
		return !slices.ContainsFunc(node.Nodes, func(inner *jsonpath.ListNode) bool { return !isPlain(inner) })
	case *jsonpath.FilterNode:
		return isPlain(node.Left) && isPlain(node.Right)
	}
	return node.Type() != jsonpath.NodeRecursive && node.Type() != jsonpath.NodeIdentifier
}

// pick returns the one number or boolean that a path finds in a JSON document.
func pick(path string, document []byte) (float64, error) {
	var tree any
	if json.Unmarshal(document, &tree) != nil {
		return 0, errors.New("the pod's answer is not JSON")
	}
	found := find(path, tree)
	if len(found) != 1 {
		return 0, fmt.Errorf("%s finds %d values in the pod's answer, and must find one", path, len(found))
	}
	switch value := found[0].(type) {
	case bool:
		return asNumber(value), nil
	case int64:
		return float64(value), nil
	case float64:
		return value, nil
	}
	return 0, fmt.Errorf("%s finds neither a number nor a boolean in the pod's answer", path)
}

// find returns nothing if the tree does not have the shape that the path expects. Package jsonpath
// reports that with errors that quote the tree, and for some null values with a panic.
func find(path string, tree any) (found []any) {
	defer func() {
		if recover() != nil {
			found = nil
		}
	}()
	finder := jsonpath.New("").AllowMissingKeys(true)
	if finder.Parse(path) != nil {
		return nil
	}
	results, err := finder.FindResults(tree)
	if err != nil {
		return nil
	}
	for _, value := range slices.Concat(results...) {
		found = append(found, value.Interface())
	}
	return found
}
