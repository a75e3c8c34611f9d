package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/random"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/util/userfile"
)

// testedRandom is the result of one hook's random requests.
type testedRandom struct {
	Hook  abi.Hook `json:"hook"`
	Seed  uint64   `json:"seed"`
	Asked int      `json:"asked"`
	// Refused counts the plugin's own errors, of which Refusal is the first.
	Refused int    `json:"refused"`
	Refusal string `json:"refusal,omitempty"`
	// Failure is how the plugin fails on Case. File is where Case was saved, if
	// it could be.
	Failure string `json:"failure,omitempty"`
	Case    string `json:"case,omitempty"`
	File    string `json:"file,omitempty"`
}

func (p *pluginTest) runRandom(
	ctx context.Context, plugin *runner.Plugin, examples []abi.Request, dir string,
) ([]testedRandom, error) {
	var results []testedRandom
	description := plugin.Guest().Description()
	for _, hook := range description.Hooks {
		search := random.Search{
			Hook: hook, Description: description, Examples: examples, Seed: p.seed, Count: p.random, Ask: plugin.Ask,
		}
		found, err := search.Run(ctx)
		if err != nil {
			return nil, err
		}
		result := testedRandom{Hook: hook, Seed: p.seed, Asked: found.Asked, Refused: found.Refused}
		if found.Refusal != nil {
			result.Refusal = found.Refusal.Error()
		}
		if found.Failing != nil {
			result.Failure = runner.WithLog(found.Failure.Err, found.Failure.Log).Error()
			if err := result.save(found.Failing, dir); err != nil {
				result.Failure += "\n" + err.Error()
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// save writes a case without an expected answer, so that it fails until the
// plugin is fixed and its answer is accepted.
func (r *testedRandom) save(req abi.Request, dir string) error {
	content, err := casefile.Case{Request: req}.YAML()
	if err != nil {
		return err
	}
	r.Case = string(content)
	sum := sha256.Sum256(content)
	file := filepath.Join(dir, fmt.Sprintf("random-%s-%x.yaml", r.Hook, sum[:4]))
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the case was not saved, as %s is taken", file)
	}
	if err := userfile.Replace(file, content); err != nil {
		return err
	}
	r.File = file
	return nil
}

func (r testedRandom) print(w io.Writer) {
	if r.Failure != "" {
		printFinding(w, fmt.Sprintf("FAIL %s, on random request %d of seed %d", r.Hook, r.Asked, r.Seed), r.Failure)
		heading := "The request, shrunk:"
		if r.File != "" {
			heading = fmt.Sprintf("The request, shrunk and saved as %s:", r.File)
		}
		printFinding(w, heading, r.Case)
		return
	}
	summary := fmt.Sprintf("%s answered %s legally", r.Hook, countOf(r.Asked-r.Refused, "random request"))
	if r.Refused == 0 {
		printFinding(w, summary+".", "")
		return
	}
	printFinding(w, fmt.Sprintf("%s, and returned an error for %d, such as:", summary, r.Refused), r.Refusal)
}
