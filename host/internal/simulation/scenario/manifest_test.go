package scenario

import (
	"os"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/util/userfile"
)

func TestAPlainDaemonSetIsNotTheWorkload(t *testing.T) {
	// Its unknown field would be an error in a workload.
	const plain = "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: plain}\nspec: {unknown: 1}\n"
	file := func(name string) string {
		data, err := os.ReadFile("../testdata/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	set, daemon := file("statefulset"), file("daemonset")
	for name, tc := range map[string]struct {
		documents   []string
		kind, fault string
	}{
		"before a StatefulSet":           {documents: []string{plain, set}, kind: "StatefulSet"},
		"after a StatefulSet":            {documents: []string{set, plain}, kind: "StatefulSet"},
		"beside an annotated DaemonSet":  {documents: []string{plain, daemon}, kind: "DaemonSet"},
		"alone, it needs the annotation": {documents: []string{plain}, fault: "give it the annotation"},
		"an annotated one is a second":   {documents: []string{set, daemon}, fault: "a second workload"},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := userfile.Parse("chart", []byte(strings.Join(tc.documents, "---\n")))
			if err != nil {
				t.Fatal(err)
			}
			m, err := ParseManifest(t.Context(), documents, nil)
			if tc.fault != "" {
				if err == nil || !strings.Contains(err.Error(), tc.fault) {
					t.Errorf("got error %v, want %q", err, tc.fault)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if m.workload.kind != tc.kind || m.workload.GetName() == "plain" {
				t.Errorf("got %s %s, want Tack's %s", m.workload.kind, m.workload.GetName(), tc.kind)
			}
		})
	}
}
