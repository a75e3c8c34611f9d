package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
)

// line is one figure of a row.
type line struct {
	row, figure  string
	tack, native string
	target       string
	met          bool
}

type table []line

// add adds a figure whose target is a fixed limit.
func (t *table) add(row, figure string, tack, native float64, target string, met bool) {
	*t = append(*t, line{row, figure, format(tack), format(native), target, met})
}

// atMost adds a figure that must not be above a limit.
func (t *table) atMost(row, figure string, tack, native, limit float64) {
	t.add(row, figure, tack, native, fmt.Sprint("at most ", limit), tack <= limit)
}

// under adds a figure that must be below a limit.
func (t *table) under(row, figure string, tack, native, limit float64) {
	t.add(row, figure, tack, native, fmt.Sprint("under ", limit), tack < limit)
}

// against adds a figure that may be at most limit times a baseline.
func (t *table) against(row, figure string, tack, native float64, baseline string, base, limit float64) {
	*t = append(*t, line{
		row, figure, fmt.Sprintf("%.2f (%.2fx)", tack, tack/base), fmt.Sprintf("%.2f", native),
		fmt.Sprintf("at most %gx %s", limit, baseline), tack <= limit*base,
	})
}

// times adds the time of some work, which may be at most limit times native's. It also adds the CPU time of
// all the programs, which sets the pace where they share a few cores, and depends less on other load.
func (t *table) times(row string, tack, native cost, limit float64) {
	t.against(row, "time, s", tack.elapsed, native.elapsed, "native", native.elapsed, limit)
	ours, theirs := tack.cpu+tack.clusterCPU, native.cpu+native.clusterCPU
	t.add(row, "CPU with the cluster's, s", ours, theirs, "", true)
}

// beside adds a figure that may be at most limit times the figure measured
// without neighbours. Kubernetes has no counterpart of such a figure.
func (t *table) beside(row, figure string, tack, alone, limit float64) {
	*t = append(*t, line{
		row, figure, fmt.Sprintf("%.2f (%.2fx)", tack, tack/alone), "-",
		fmt.Sprintf("at most %gx %.2f alone", limit, alone), tack <= limit*alone,
	})
}

// growth is a figure before and after the load increases.
type growth struct{ from, to float64 }

func (g growth) String() string {
	return fmt.Sprintf("%s to %s (%.2fx)", format(g.from), format(g.to), g.to/g.from)
}

// grows adds a figure that may grow by at most a factor of limit.
func (t *table) grows(row, figure string, tack, native growth, limit float64) {
	*t = append(*t, line{
		row, figure, tack.String(), native.String(), fmt.Sprintf("at most %gx", limit), tack.to <= limit*tack.from,
	})
}

// format rounds a figure to two decimals and at most four digits.
func format(x float64) string { return fmt.Sprintf("%.4g", math.Round(100*x)/100) }

func (t *table) print(out io.Writer) error {
	if len(*t) == 0 {
		return nil
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nROW\tFIGURE\tTACK\tNATIVE\tTARGET\tRESULT")
	last := ""
	for _, l := range *t {
		row, result := l.row, "MISSED"
		if row == last {
			row = ""
		}
		if l.target == "" {
			result = ""
		} else if l.met {
			result = "met"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", row, l.figure, l.tack, l.native, l.target, result)
		last = l.row
	}
	return w.Flush()
}
