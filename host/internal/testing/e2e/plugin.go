package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/plugintest"
)

// Plugins for tests, beside the shipped ones.
const (
	// Scripted does what its settings say: see testdata/scripted.
	Scripted = "scripted"
	// Impatient is the same module with the default timeout, for tests of timeouts.
	// Other plugins get a long timeout, so that a busy machine fails no test.
	Impatient = "impatient"
)

// Install builds the named plugins, installs them as bundled plugins and waits
// until they are ready. A rig installs each plugin only once.
func (n *Namespace) Install(names ...string) {
	n.Helper()
	for _, name := range names {
		once, _ := n.plugins.LoadOrStore(name, new(sync.Once))
		if once, ok := once.(*sync.Once); ok {
			once.Do(func() { n.install(name) })
		}
		n.Eventually(func() error {
			plugin := &v1alpha1.Plugin{}
			if err := n.API.Get(n.Context(), client.ObjectKey{Name: name}, plugin); err != nil {
				return err
			}
			if !meta.IsStatusConditionTrue(plugin.Status.Conditions, v1alpha1.ConditionReady) {
				return fmt.Errorf("plugin %s is not ready: %v", name, plugin.Status.Conditions)
			}
			return nil
		})
	}
}

func (n *Namespace) install(name string) {
	_, file, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(file), "../../../../plugins", name)
	if name == Scripted || name == Impatient {
		dir = filepath.Join(filepath.Dir(file), "testdata", Scripted)
	}
	n.Must(os.WriteFile(filepath.Join(n.options.PluginDir, name+".wasm"), plugintest.Build(n.TB, dir), 0o600))
	plugin := &v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{Name: name}}
	plugin.Spec.Source.Bundled = name
	if name != Impatient {
		plugin.Spec.Limits.Timeout = &metav1.Duration{Duration: 10 * time.Second}
	}
	n.Must(n.API.Create(n.Context(), plugin))
}
