// Command apicheck fails if the public Go API or a CRD has changed in a way that
// breaks its users. It compares them with a baseline, which is plain text so that
// a review can see which promises a new baseline drops. Additions are allowed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"tack.dev/tack/host/internal/kube/crds"
)

const header = "# Recorded by 'make api-baseline'. Later builds may add to this, but not break it.\n"

var errEmpty = errors.New("it is empty, and would let anything pass; restore the file")

// An api is today's Go packages or CRDs.
type api interface {
	baseline() ([]byte, error)
	// breaks lists what worked with a baseline and may not work now.
	breaks(baseline []byte) ([]string, error)
}

func main() {
	record := flag.Bool("record", false, "replace the baseline with the present API")
	flag.Parse()
	if err := run(*record); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run expects to be in the root of the repository.
func run(record bool) error {
	host, hostErr := loadGo(".", nil, "./abi", "./abi/sdk", "./builtin", "./host/api/...", "./host/plugintest")
	// The SDK has files of its own for guests.
	guest, guestErr := loadGo(".", []string{"GOOS=wasip1", "GOARCH=wasm"}, "./abi/sdk")
	resources, err := crdSurface(crds.YAML())
	if err := errors.Join(hostErr, guestErr, err); err != nil {
		return err
	}
	for name, present := range map[string]api{"go.txt": host, "go-wasip1.txt": guest, "crds.txt": resources} {
		if record {
			err = errors.Join(err, replace("testdata/api/"+name, present, os.Stdout))
		} else {
			err = errors.Join(err, check("testdata/api/"+name, present))
		}
	}
	return err
}

// check returns an error that lists each promise of the baseline that is broken.
func check(file string, present api) error {
	broken, err := compare(file, present)
	if len(broken) > 0 {
		return fmt.Errorf("these changes break what %s promises:\n  %s\n"+
			"undo them or, if no release has that API, run 'make api-baseline'", file, strings.Join(broken, "\n  "))
	}
	return err
}

// replace records a new baseline, and prints the promises that the new baseline drops.
func replace(file string, present api, out io.Writer) error {
	broken, err := compare(file, present)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, change := range broken {
		fmt.Fprintln(out, "Accepted a breaking change:", change)
	}
	baseline, err := present.baseline()
	if err != nil {
		return err
	}
	return os.WriteFile(file, baseline, 0o666) //nolint:gosec // It is source, and the umask applies.
}

func compare(file string, present api) ([]string, error) {
	baseline, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	broken, err := present.breaks(baseline)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	slices.Sort(broken)
	return broken, nil
}
