package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/gobuild"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

type pluginTest struct {
	module string
	update bool
	random int
	seed   uint64
	limits limitFlags
	format *outputFormat
}

// tested is what -o json prints.
type tested struct {
	Passed bool           `json:"passed"`
	Cases  []testedCase   `json:"cases"`
	Random []testedRandom `json:"random"`
	Unseen []unseenKey    `json:"unseen"`
}

type testedCase struct {
	Name     string     `json:"name"`
	Position string     `json:"position"`
	Result   caseResult `json:"result"`
	// Detail is why the case failed, or why it failed before it was updated.
	Detail string `json:"detail,omitempty"`
}

type caseResult string

const (
	casePassed  caseResult = "passed"
	caseFailed  caseResult = "failed"
	caseUpdated caseResult = "updated"
)

func newPluginTestCommand() *cobra.Command {
	var p pluginTest
	cmd := &cobra.Command{
		Use:   "test DIR",
		Short: "Run a plugin's cases, then try it on random requests",
		Long: `Test builds the Go plugin in DIR and runs the cases under DIR/cases in the
manager's sandbox. A failing case shows a diff and the plugin's log. A label or
annotation that the plugin does not ask for, and so never sees, gets a warning.

If they pass, each hook gets seeded random requests with the settings of those
cases. A crash or an illegal answer is shrunk to a small case, and saved in
DIR/cases. Fix the plugin, and --update gives that case its expected answer.

--update rewrites the expectations that differ, and keeps the files' comments. It
never accepts a crash, an illegal answer, or an error in place of a response.`,
		Example: `  tack plugin test .
  tack plugin test . --random 10000 --seed 7
  tack plugin test my-rust-plugin --plugin my-rust-plugin.wasm
  tack plugin test my-rules --plugin rules`,
		Args: arguments("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&p.update, "update", false, "Make the cases expect the plugin's current answers")
	flags.IntVar(&p.random, "random", 300, "How many random requests each hook gets")
	flags.Uint64Var(&p.seed, "seed", 1, "Seed of the random requests")
	flags.StringVar(&p.module, "plugin", "", "Module to test, in any language, or rules, instead of building DIR")
	p.limits.add(cmd)
	p.format = addOutputFlag(cmd, "text")
	return cmd
}

func (p *pluginTest) run(cmd *cobra.Command, dir string) error {
	ctx := cmd.Context()
	if p.random < 0 {
		return fmt.Errorf("--random is %d; use 0 for no random requests", p.random)
	}
	limits, err := p.limits.parse()
	if err != nil {
		return err
	}
	casesDir := filepath.Join(dir, "cases")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder; name the plugin's, which has cases/ in it, "+
			"and give a built module with --plugin", dir)
	}
	cases, err := casefile.ReadDir(casesDir)
	if _, missing := os.Stat(casesDir); errors.Is(missing, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; put the plugin's case files there", casesDir)
	} else if err != nil {
		return err
	}
	plugin, err := p.load(ctx, dir, limits)
	if err != nil {
		return err
	}
	defer plugin.Close()

	result := tested{Random: []testedRandom{}, Unseen: findUnseenKeys(plugin.Guest(), cases)}
	var examples []abi.Request
	result.Cases, examples, err = p.runCases(ctx, plugin, cases)
	if err != nil {
		return err
	}
	if result.count(caseFailed) == 0 && p.random > 0 {
		result.Random, err = p.runRandom(ctx, plugin, examples, casesDir)
		if err != nil {
			return err
		}
	}
	verdict := result.verdict()
	result.Passed = verdict == nil
	if p.format.isJSON() {
		return errors.Join(printJSON(cmd.OutOrStdout(), result), verdict)
	}
	result.print(cmd.OutOrStdout())
	return verdict
}

func (p *pluginTest) load(ctx context.Context, dir string, limits sandbox.Limits) (*runner.Plugin, error) {
	if p.module != "" {
		return loadRunnerFile(ctx, p.module, limits)
	}
	wasm, err := gobuild.Module(ctx, dir)
	if errors.Is(err, gobuild.ErrNoSource) {
		return nil, fmt.Errorf("%w; build the module yourself and name it with --plugin, "+
			"or give --plugin rules", err)
	} else if err != nil {
		return nil, err
	}
	return loadRunner(ctx, "the module built from "+dir, wasm, limits)
}

// runCases also returns the requests that the plugin answered.
func (p *pluginTest) runCases(
	ctx context.Context, plugin *runner.Plugin, cases []casefile.Case,
) ([]testedCase, []abi.Request, error) {
	var results []testedCase
	var answered []abi.Request
	var updates []casefile.Case
	for _, c := range cases {
		result := testedCase{Name: c.Name, Position: c.Position, Result: casePassed}
		got, failure := plugin.Verify(ctx, c)
		if failure != nil {
			result.Result, result.Detail = caseFailed, failure.Error()
		}
		if failure != nil && p.update {
			next, acceptable := got.Expecting(c)
			if !acceptable {
				result.Detail += "\n--update does not accept this; if it is meant, write it as the case's error"
			} else if _, failure := plugin.Verify(ctx, next); failure != nil {
				result.Detail = failure.Error()
			} else {
				result.Result = caseUpdated
				updates = append(updates, next)
			}
		}
		if got.Err == nil {
			answered = append(answered, c.Request)
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		results = append(results, result)
	}
	return results, answered, casefile.Update(updates)
}

func (t tested) count(result caseResult) (n int) {
	for _, c := range t.Cases {
		if c.Result == result {
			n++
		}
	}
	return n
}

func (t tested) verdict() error {
	if failed := t.count(caseFailed); failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, countOf(len(t.Cases), "case"))
	}
	for _, r := range t.Random {
		if r.Failure != "" {
			return fmt.Errorf("%s fails on a random request", r.Hook)
		}
	}
	return nil
}

func (t tested) print(w io.Writer) {
	for _, c := range t.Cases {
		if label, shown := map[caseResult]string{caseFailed: "FAIL", caseUpdated: "UPDATED"}[c.Result]; shown {
			printFinding(w, fmt.Sprintf("%s %s: %s", label, c.Position, c.Name), c.Detail)
		}
	}
	for _, key := range t.Unseen {
		key.print(w)
	}
	summary := []string{countOf(t.count(casePassed), "case") + " passed"}
	for _, result := range []caseResult{caseUpdated, caseFailed} {
		if n := t.count(result); n > 0 {
			summary = append(summary, fmt.Sprintf("%d %s", n, result))
		}
	}
	fmt.Fprintln(w, strings.Join(summary, ", ")+".")
	for _, r := range t.Random {
		r.print(w)
	}
}
