package adoption

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Differences says where a pod is not as its template asks, by the paths of the fields. It returns
// nothing for a pod that need not restart. It never quotes a value other than an image, as a
// template may hold secrets.
//
// wanted is the pod as its controller would write it, with only those labels and annotations
// that the pod must have. The pod may have more, as anyone can add those. The rules for the spec:
//
//   - A field must be as it is in wanted, or as it is in the sample.
//   - A container, volume or other entry of a list that admission adds is not compared. An
//     injected sidecar may have been upgraded since the pod was made.
//   - Nor is a request or limit that admission sets, as a VerticalPodAutoscaler does.
//
// If the sample did not pass through admission, a difference may be admission's work. Differences
// then fails, unless the pod has some difference that admission cannot explain.
func (s *Sample) Differences(pod, wanted *corev1.Pod) ([]string, error) {
	var c comparison
	c.compareKeys("metadata.labels", pod.Labels, wanted.Labels, s.admitted.Labels)
	c.compareKeys("metadata.annotations", pod.Annotations, wanted.Annotations, s.admitted.Annotations)
	c.compare("spec", field{
		running:  tree(normalize(pod, &wanted.Spec)),
		written:  tree(normalize(wanted, &wanted.Spec)),
		admitted: tree(normalize(s.admitted, &wanted.Spec)),
	})
	if s.withoutAdmission != "" && len(c.differences) > 0 && !c.certain {
		return nil, fmt.Errorf("compare pod %s with the template: %s, and only a dry run can show whether "+
			"admission did that, but %s", pod.Name, c.differences[0], s.withoutAdmission)
	}
	return c.differences, nil
}

// ChangesImage reports whether one of a pod's differences is in an image.
func ChangesImage(differences []string) bool {
	return slices.ContainsFunc(differences, func(d string) bool { return strings.Contains(d, "].image changes") })
}

// Summarize joins differences into a Restart's reason.
func Summarize(differences []string) string {
	const shown = 3
	if more := len(differences) - shown; more > 0 {
		return fmt.Sprintf("%s, and %d more", strings.Join(differences[:shown], ", "), more)
	}
	return strings.Join(differences, ", ")
}

// TemplateDifferences is Differences for two templates that are known not to mean the same. It
// only explains that verdict, so it leaves out what the running one has and wanted lacks, which
// may be a default, unless nothing else differs.
func TemplateDifferences(running, wanted *corev1.PodTemplateSpec) []string {
	for _, lenient := range []bool{true, false} {
		c := comparison{ignoresExtras: lenient}
		c.compare("", field{running: tree(running), written: tree(wanted), admitted: tree(wanted)})
		if len(c.differences) > 0 {
			return c.differences
		}
	}
	return []string{"the template differs"}
}

func tree(object any) any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // Every pod converts.
	return fields
}

// field is one place in three pods: the running one, the one that Tack would write, and the
// sample. A value is nil where a pod has none.
type field struct{ running, written, admitted any }

type comparison struct {
	// ignoresExtras leaves out whatever only the running pod has.
	ignoresExtras bool
	// certain is set once there is a difference that admission would not have made.
	certain     bool
	differences []string
}

func (c *comparison) compareKeys(path string, running, written, admitted map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if value, present := running[key]; !present || (value != written[key] && value != admitted[key]) {
			// Admission may also have removed the key.
			if _, kept := admitted[key]; kept || present {
				c.differ(fmt.Sprintf("%s[%s]", path, key), "differs")
				c.certain = true
			}
		}
	}
}

func (c *comparison) differ(path, how string) {
	c.differences = append(c.differences, strings.TrimPrefix(path, ".")+" "+how)
}

func (c *comparison) compare(path string, f field) {
	if reflect.DeepEqual(f.running, f.written) || reflect.DeepEqual(f.running, f.admitted) ||
		(f.written == nil && c.ignoresExtras) {
		return
	}
	switch either(f).(type) {
	case map[string]any:
		c.compareObjects(path, f)
	case []any:
		c.compareLists(path, f)
	default:
		c.compareValues(path, f)
	}
}

// either returns a value that shows the field's type.
func either(f field) any {
	if f.running != nil {
		return f.running
	}
	return f.written
}

func (c *comparison) compareObjects(path string, f field) {
	running, _ := f.running.(map[string]any)
	written, _ := f.written.(map[string]any)
	admitted, _ := f.admitted.(map[string]any)
	keys := sets.KeySet(running).Union(sets.KeySet(written))
	if len(keys) == 0 && strings.HasSuffix(path, "Selector") {
		// An empty selector matches everything, and a missing one nothing.
		c.differ(path, "differs")
	}
	for _, key := range sets.List(keys) {
		inner := field{running[key], written[key], admitted[key]}
		if strings.HasSuffix(path, ".resources.requests") || strings.HasSuffix(path, ".resources.limits") {
			c.compareQuantities(path+"."+key, inner)
		} else {
			c.compare(path+"."+key, inner)
		}
	}
}

func (c *comparison) compareValues(path string, f field) {
	if strings.HasSuffix(path, "].image") {
		c.differ(path, fmt.Sprintf("changes from %q to %q", f.running, f.written))
		// A webhook may change an image's registry or add a digest, but leaves its name and tag.
		running, written := fmt.Sprint(f.running), fmt.Sprint(f.written)
		name, _, _ := strings.Cut(running[strings.LastIndex(running, "/")+1:], "@")
		bare := written[strings.LastIndex(written, "/")+1:]
		c.certain = c.certain || (name != bare && !strings.HasSuffix(running, bare))
	} else {
		c.differ(path, "differs")
	}
}

func (c *comparison) compareQuantities(path string, f field) {
	setByAdmission := !sameQuantity(f.written, f.admitted) || (f.written == nil && c.ignoresExtras)
	if !setByAdmission && !sameQuantity(f.running, f.written) {
		c.differ(path, "differs")
	}
}

func sameQuantity(a, b any) bool {
	textA, _ := a.(string)
	textB, _ := b.(string)
	x, errA := resource.ParseQuantity(textA)
	y, errB := resource.ParseQuantity(textB)
	// The API server rounds to thousandths.
	return textA == textB || (errA == nil && errB == nil && x.MilliValue() == y.MilliValue())
}

// compareLists pairs the entries of a list, and compares each pair. It leaves out those that
// admission adds. The others must be in the same order.
func (c *comparison) compareLists(path string, f field) {
	running, written, admitted := entriesOf(path, f.running), entriesOf(path, f.written), entriesOf(path, f.admitted)
	if !isKeyed(path) {
		c.compareInOrder(path, running.values, written.values, admitted.values)
		return
	}
	var order []string
	for _, key := range running.keys {
		switch {
		case slices.Contains(written.keys, key):
			order = append(order, key)
		case !slices.Contains(admitted.keys, key) && !c.ignoresExtras:
			c.differ(entryPath(path, key), "is not in the template")
		}
	}
	var wantedOrder []string
	for _, key := range written.keys {
		if slices.Contains(running.keys, key) {
			wantedOrder = append(wantedOrder, key)
			c.compare(entryPath(path, key), field{running.get(key), written.get(key), admitted.get(key)})
		} else if slices.Contains(admitted.keys, key) {
			c.differ(entryPath(path, key), "is new")
			c.certain = true
		}
	}
	if orderMatters(path) && !slices.Equal(order, wantedOrder) {
		c.differ(path, "are in another order")
	}
}

func (c *comparison) compareInOrder(path string, running, written, admitted []any) {
	if len(running) != len(written) && len(running) != len(admitted) {
		c.differ(path, "differs")
		return
	}
	for i := range running {
		f := field{running: running[i]}
		if len(written) == len(running) {
			f.written = written[i]
		}
		if len(admitted) == len(running) {
			f.admitted = admitted[i]
		}
		c.compare(fmt.Sprintf("%s[%d]", path, i), f)
	}
}

// listKeys has the lists that admission adds to, and the field that tells their entries apart.
// Where that is empty, the whole entry does.
var listKeys = map[string]string{
	"containers": "name", "initContainers": "name", "volumes": "name", "env": "name", "imagePullSecrets": "name",
	"volumeMounts": "mountPath", "readinessGates": "conditionType",
	"tolerations": "", "envFrom": "", "hostAliases": "", "topologySpreadConstraints": "topologyKey",
}

func lastField(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func isKeyed(path string) bool {
	_, keyed := listKeys[lastField(path)]
	return keyed
}

// orderMatters is false for the lists whose order a controller or admission may choose.
func orderMatters(path string) bool {
	return slices.Contains([]string{"containers", "initContainers", "env", "envFrom"}, lastField(path))
}

func entryPath(path, key string) string {
	if listKeys[lastField(path)] == "" {
		return "an entry of " + strings.TrimPrefix(path, ".")
	}
	return fmt.Sprintf("%s[%s]", path, key)
}

// entries is a list, with a key for each value.
type entries struct {
	keys   []string
	values []any
}

func entriesOf(path string, list any) entries {
	var e entries
	e.values, _ = list.([]any)
	keyField := listKeys[lastField(path)]
	for _, value := range e.values {
		object, _ := value.(map[string]any)
		key, _ := object[keyField].(string)
		if keyField == "" {
			whole, _ := json.Marshal(value) // It was made from JSON's types.
			key = string(whole)
		}
		// A name can be used twice in env, and then the second counts.
		for keyField != "" && slices.Contains(e.keys, key) {
			key += "'"
		}
		e.keys = append(e.keys, key)
	}
	return e
}

func (e entries) get(key string) any {
	if i := slices.Index(e.keys, key); i >= 0 {
		return e.values[i]
	}
	return nil
}
