package cli

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"

	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestMain(m *testing.M) {
	tack := func() { os.Exit(Main()) }
	testscript.Main(m, map[string]func(){"tack": tack, "kubectl-tack": tack, "kubectl_complete-tack": tack})
}

// shareCode lets a script, which has no home, use the user's compiled plugins.
func shareCode(env *testscript.Env) {
	if cache := codecache.User(); cache.Dir != "" {
		env.Setenv("TACK_CACHE", filepath.Dir(cache.Dir))
	}
}

// writeModules gives a script a few small modules.
func writeModules(env *testscript.Env) error {
	judge := []wasmtest.Func{{Name: "judge", Type: "-> i32", Code: "i32.const 0"}}
	var err error
	for name, module := range map[string]wasmtest.Module{
		"one.wasm":      {Funcs: judge, Memory: []int{1}, Data: "one"},
		"two.wasm":      {Funcs: judge, Memory: []int{1}, Data: "two"},
		"hungry.wasm":   {Funcs: judge, Memory: []int{2 * sandbox.DefaultMemory >> 16}},
		"hookless.wasm": {Memory: []int{1}},
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, name), module.Bytes(), 0o600))
	}
	return err
}

// The scripts in testdata/script have no cluster, and no kubeconfig in $HOME.
// $STRANGER is a server whose certificate nobody trusts.
func TestScripts(t *testing.T) {
	stranger := httptest.NewUnstartedServer(nil)
	stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
	stranger.StartTLS()
	t.Cleanup(stranger.Close)

	testscript.Run(t, testscript.Params{Dir: "testdata/script",
		RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
			env.Setenv("STRANGER", stranger.URL)
			return writeModules(env)
		}})
}

// Each script in testdata/cluster has an empty API server of its own, kubectl, $COSIGN2 and $COSIGN3.
func TestScriptsOnACluster(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/cluster",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for _, version := range []string{testcluster.Cosign2, testcluster.Cosign3} {
				cosign, err := testcluster.Cosign(t.Context(), version)
				if err != nil {
					return err
				}
				env.Setenv("COSIGN"+version[:1], cosign)
			}
			cluster, err := testcluster.Start(t.Context(), testcluster.Options{APIOnly: true})
			if err != nil {
				return err
			}
			env.Defer(func() {
				if err := cluster.Stop(); err != nil {
					t.Error(err)
				}
			})
			return errors.Join(useCluster(t.Context(), env, cluster, "default"), writeModules(env))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"rights": grantRights,
			"sigterm": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, cmd := range ts.BackgroundCmds() {
					ts.Check(cmd.Process.Signal(syscall.SIGTERM))
				}
			},
		},
	})
}

// useCluster gives a script kubectl, and a kubeconfig of its own whose default is
// the namespace, which is also $NS.
func useCluster(ctx context.Context, env *testscript.Env, cluster *testcluster.Cluster, namespace string) error {
	kubectl, err := cluster.Kubectl(ctx)
	if err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	config.Contexts[config.CurrentContext].Namespace = namespace
	env.Setenv("NS", namespace)
	env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(kubectl))
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
	env.Values[clusterKey{}] = cluster
	return clientcmd.WriteToFile(*config, env.Getenv("KUBECONFIG"))
}
