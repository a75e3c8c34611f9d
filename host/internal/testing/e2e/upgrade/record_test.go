package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// recordedKinds are all that Tack writes or goes by.
var recordedKinds = map[string][]string{
	"apps.tack.dev/v1alpha1": {
		"UnitedDeployment", "StatefulSet",
		"ExtendedDaemonSet", "ExtendedDaemonSetReplicaSet", "ExtendedDaemonsetSetting",
		"ContainerRecreateRequest", "Plugin",
	},
	"apps/v1": {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet", "ControllerRevision"},
	"v1":      {"Pod", "PodTemplate", "PersistentVolumeClaim", "Node"},
}

// record plays the scenes on a real cluster, and writes a folder that is new.
func record(t *testing.T, dir string) {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s exists, and a recording is never rewritten; give -record a new name", dir)
	}
	var nodes []testcluster.Node
	for i := range 4 {
		nodes = append(nodes, testcluster.Node{
			Name:   fmt.Sprint("n", i),
			Labels: map[string]string{"region": []string{"east", "west"}[i%2]},
		})
	}
	rig, stop := e2e.Shared(e2e.Options{Nodes: nodes})
	t.Cleanup(stop)

	files := map[string][]byte{}
	for _, scene := range scenes {
		t.Run(scene.name, func(t *testing.T) {
			s := &stage{Namespace: rig(t).Namespace(t), recording: recording{Story: scene.story, Image: "v2"}}
			s.Install("waves")
			scene.play(s)
			// Two lists that agree show one moment.
			var last []byte
			s.Eventually(func() (err error) {
				s.Time, s.Stored = time.Now().UTC().Truncate(time.Second), s.snapshot()
				before := last
				if last, err = json.Marshal(s.Stored); err == nil && !slices.Equal(before, last) {
					return errors.New("the objects go on changing")
				}
				return err
			})
			data, err := yaml.Marshal(s.recording)
			s.Must(err)
			files[scene.name+".yaml"] = data
		})
	}
	if t.Failed() {
		return
	}
	must(t, os.MkdirAll(dir, 0o750))
	for name, data := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
}

// snapshot returns the workload, and then the rest by kind and name.
func (s *stage) snapshot() (all []*unstructured.Unstructured) {
	for version, kinds := range recordedKinds {
		for _, kind := range kinds {
			list := &unstructured.UnstructuredList{}
			list.SetAPIVersion(version)
			list.SetKind(kind + "List")
			s.Must(s.API.List(s.Context(), list, client.InNamespace(s.NS)))
			for i := range list.Items {
				list.Items[i].SetManagedFields(nil)
				all = append(all, &list.Items[i])
			}
		}
	}
	place := func(o *unstructured.Unstructured) string {
		if o.GetUID() == s.workload.GetUID() {
			return ""
		}
		return o.GetKind() + " " + o.GetAPIVersion() + " " + o.GetName()
	}
	slices.SortFunc(all, func(a, b *unstructured.Unstructured) int { return strings.Compare(place(a), place(b)) })
	return all
}
