package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// maxBenchCount bounds the memory that the timings take.
const maxBenchCount = 10_000_000

type pluginBench struct {
	input  requestFlags
	limits limitFlags
	count  int
	format *outputFormat
}

// benched is what -o json prints.
type benched struct {
	Count    int           `json:"count"`
	WireForm string        `json:"wireForm"`
	Load     time.Duration `json:"loadNanoseconds"`
	Total    time.Duration `json:"totalNanoseconds"`
	Mean     time.Duration `json:"meanNanoseconds"`
	Median   time.Duration `json:"medianNanoseconds"`
	P99      time.Duration `json:"p99Nanoseconds"`
	Max      time.Duration `json:"maxNanoseconds"`
}

func newPluginBenchCommand() *cobra.Command {
	var p pluginBench
	cmd := &cobra.Command{
		Use:   "bench FILE --hook HOOK --input REQUEST --count N",
		Short: "Time a plugin's decisions",
		Long: `Bench validates the settings once and then makes exactly N decisions, one after
another and with no warm-up. Each does everything that the manager does for a changed
request: it fingerprints and encodes the request, restores the plugin's memory,
calls it under its limits, and decodes and checks the answer.

REQUEST is as for 'tack plugin run'. Several documents are used in turn. Times
are wall-clock times. The first failure ends the run.`,
		Example: "  tack plugin bench zone-by-zone.wasm --hook select --input request.yaml --count 1000",
		Args:    arguments("FILE"),
		RunE:    func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	p.input.add(cmd)
	p.limits.add(cmd)
	cmd.Flags().IntVar(&p.count, "count", 1000, "How many decisions to make")
	p.format = addOutputFlag(cmd, "text")
	return cmd
}

func (p *pluginBench) run(cmd *cobra.Command, file string) error {
	if p.count < 1 || p.count > maxBenchCount {
		return fmt.Errorf("--count is %d; it must be from 1 to %d", p.count, maxBenchCount)
	}
	limits, err := p.limits.parse()
	if err != nil {
		return err
	}
	cases, err := p.input.read(cmd.InOrStdin())
	if err != nil {
		return err
	}
	box := sandbox.New(sandbox.Options{})
	defer box.Close()
	started := time.Now()
	plugin, err := loadGuest(cmd.Context(), box, file, guest.Options{Limits: limits})
	if err != nil {
		return err
	}
	result := benched{Count: p.count, WireForm: wireForm(plugin), Load: time.Since(started)}

	times, err := timeDecisions(cmd.Context(), plugin, cases, p.count)
	if err != nil {
		return err
	}
	slices.Sort(times)
	for _, took := range times {
		result.Total += took
	}
	percentile := func(n int) time.Duration { return times[(len(times)*n+99)/100-1] }
	result.Mean = result.Total / time.Duration(p.count)
	result.Median, result.P99, result.Max = percentile(50), percentile(99), percentile(100)
	if p.format.isJSON() {
		return printJSON(cmd.OutOrStdout(), result)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(),
		"%s in %s, in the %s form, after %s to load\nmean %s, median %s, p99 %s, max %s\n",
		countOf(p.count, "decision"), threeDigits(result.Total), result.WireForm, threeDigits(result.Load),
		threeDigits(result.Mean), threeDigits(result.Median), threeDigits(result.P99), threeDigits(result.Max))
	return err
}

func timeDecisions(
	ctx context.Context, plugin *guest.Plugin, cases []casefile.Case, count int,
) ([]time.Duration, error) {
	for _, c := range cases {
		if err := plugin.Validate(ctx, *c.Request.Header()); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Position, err)
		}
	}
	times := make([]time.Duration, count)
	for i := range times {
		c := &cases[i%len(cases)]
		started := time.Now()
		plugin.Fingerprint(c.Request)
		if _, err := plugin.Decide(ctx, c.Request); err != nil {
			return nil, fmt.Errorf("decision %d of %d (%s): %w", i+1, count, c.Position, err)
		}
		times[i] = time.Since(started)
	}
	return times, nil
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
