package logging_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/host/internal/util/logging"
)

func newLogr(t *testing.T, level, format string) (logr.Logger, *bytes.Buffer) {
	t.Helper()
	var out bytes.Buffer
	logger, err := logging.New(&out, level, format)
	if err != nil {
		t.Fatal(err)
	}
	return logging.Logr(logger), &out
}

func TestLevelDecidesWhichVerbositiesAreLogged(t *testing.T) {
	for level, want := range map[string][]int{
		"warn": nil, "info": {0}, "debug": {0, 1, 2}, "trace": {0, 1, 2, 3, 4, 5},
	} {
		log, out := newLogr(t, level, "text")
		var got []int
		for verbosity := range 10 {
			out.Reset()
			log.V(verbosity).Info("hello")
			if out.Len() > 0 {
				got = append(got, verbosity)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s logs verbosities %v, want %v", level, got, want)
		}
	}
}

func TestNamesValuesAndErrorsCarryOver(t *testing.T) {
	log, out := newLogr(t, "info", "json")
	log.WithName("cache").WithValues("kind", "Pod").Error(errors.New("refused"), "Watch failed", "attempt", 2)
	var got map[string]any
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	delete(got, "@timestamp")
	want := map[string]any{
		"@level": "error", "@module": "tack.cache", "@message": "Watch failed", "kind": "Pod",
		"attempt": 2.0, "error": "refused",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAWatchThatWasStoppedIsNoError(t *testing.T) {
	log, out := newLogr(t, "info", "text")
	log.Error(fmt.Errorf("failed to list *v1.Pod: %w", context.Canceled), "Failed to watch")
	if out.Len() > 0 {
		t.Errorf("logged %q", out)
	}
	log.Error(errors.New("forbidden"), "Failed to watch")
	if !strings.Contains(out.String(), "forbidden") {
		t.Errorf("logged %q, want the error", out)
	}
}

func TestEscapeSequencesDoNotReachTheTerminal(t *testing.T) {
	log, out := newLogr(t, "info", "text")
	log.Error(errors.New("a\x1b[2Jb"), "c\x1b[2Jd\nforged line", "value", "e\x1b[2Jf")
	if got := out.String(); strings.Contains(got, "\x1b") || strings.Count(got, "\n") != 1 {
		t.Errorf("logged %q", got)
	}
}

func TestUnknownSettingsAreRefusedWithTheChoices(t *testing.T) {
	for want, settings := range map[string][2]string{
		"use trace, debug": {"loud", "text"}, "use text or json": {"info", "xml"},
	} {
		if _, err := logging.New(nil, settings[0], settings[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", settings, err, want)
		}
	}
}
