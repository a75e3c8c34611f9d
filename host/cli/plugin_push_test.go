package cli

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/plugin/oci/ocitest"
)

// Each script in testdata/registry has a $REGISTRY that lets in only ann.
func TestScriptsWithARegistry(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/registry",
		RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
			registry := ocitest.New(t)
			registry.Set(ocitest.Private("ann", "pw"))
			env.Setenv("REGISTRY", registry.Host)
			return writeModules(env)
		}, Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"login": func(ts *testscript.TestScript, _ bool, _ []string) {
				config := `{"auths": {"` + ts.Getenv("REGISTRY") + `": {"auth": "YW5uOnB3"}}}`
				ts.Check(os.WriteFile(ts.MkAbs("config.json"), []byte(config), 0o600))
				ts.Setenv("DOCKER_CONFIG", ts.MkAbs("."))
			},
		}})
}
