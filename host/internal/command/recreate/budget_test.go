package recreate

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestRecreateKeepsToItsBudget(t *testing.T) {
	// A pod is waiting (w), under way (u) or done (d), and in capitals if it is ready.
	for name, tc := range map[string]struct {
		pods           string
		wanted, budget int
		want           string
	}{
		"as many begin as the budget allows":           {"WWWW", 4, 2, "01"},
		"one under way counts while it is still ready": {"UWWW", 4, 2, "1"},
		"and only once when it is not":                 {"uWWW", 4, 2, "1"},
		"one that is done counts until it is ready":    {"dWW", 3, 1, ""},
		"a missing pod counts":                         {"WW", 3, 1, ""},
		"a surplus pod does not":                       {"dWW", 2, 1, "1"},
		"unready pods go first, and for free":          {"WWw", 3, 1, "2"},
		"but no more than the budget at once":          {"www", 3, 2, "01"},
		"a ready pod gets what they leave":             {"WWw", 3, 2, "20"},
	} {
		t.Run(name, func(t *testing.T) {
			var all []*Pod
			live := map[types.UID]*corev1.Pod{}
			for i, letter := range strings.Split(tc.pods, "") {
				p := &Pod{Name: fmt.Sprint(i), uid: types.UID(fmt.Sprint(i))}
				p.Result = map[string]Result{"w": NotStarted, "u": Recreating, "d": Succeeded}[strings.ToLower(letter)]
				all, live[p.uid] = append(all, p), &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
				if letter == strings.ToUpper(letter) {
					live[p.uid].Status.Conditions = []corev1.PodCondition{
						{Type: corev1.PodReady, Status: corev1.ConditionTrue},
					}
				}
			}
			next, _ := nextPods(all, live, tc.wanted, tc.budget)
			var got strings.Builder
			for _, p := range next {
				got.WriteString(p.Name)
			}
			if got.String() != tc.want {
				t.Errorf("got pods %q, want %q", got.String(), tc.want)
			}
		})
	}
}
