package plugintest

import (
	"context"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
)

// RunCases runs each case in the .yaml, .yml and .json files under dir as a
// subtest. A module that has both wire forms must answer alike in both. A
// failing case shows a diff and the guest's log.
func (p *Plugin) RunCases(t *testing.T, dir string) {
	t.Helper()
	runCases(t, dir, p.verify)
}

func (p *Plugin) verify(c casefile.Case) error {
	_, err := p.trial.Verify(context.Background(), c)
	return err
}

// RunCasesNatively runs the same cases through a Go function, such as the
// Decide method of an sdk.Plugin, where coverage and debuggers work. Answers
// are checked as in the sandbox, but labels are not trimmed and errors are the
// function's own.
func RunCasesNatively(t *testing.T, dir string, decide func(abi.Request) (abi.Response, error)) {
	t.Helper()
	runCases(t, dir, func(c casefile.Case) error {
		resp, err := decide(c.Request)
		if err == nil {
			err = Check(c.Request, resp)
		}
		return c.Verify(resp, err)
	})
}

// Check returns why the host would refuse an answer, or nil if it is legal.
func Check(req abi.Request, resp abi.Response) error { return guest.Check(req, resp) }

func runCases(t *testing.T, dir string, verify func(casefile.Case) error) {
	t.Helper()
	cases, err := casefile.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if err := verify(c); err != nil {
				t.Errorf("%s: %v", c.Position, err)
			}
		})
	}
}
