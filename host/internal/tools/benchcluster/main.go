// Command benchcluster gives Tack's manager and Kubernetes' own workload
// controllers the same work on a local cluster, and prints what it
// costs each of them. It is what "make bench-cluster" runs, and needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tack.dev/tack/host/internal/testing/testcluster/playground"
)

// The rows of the table, in order.
const (
	rowRecreate   = "recreate"
	rowInPlace    = "in-place"
	rowGroup      = "group"
	rowClones     = "clones"
	rowDaemon     = "daemon"
	rowZoneByZone = "zone-by-zone"
	rowNeighbours = "neighbours"
	rowPlugins    = "plugins"
	rowQuota      = "quota"
	rowSettled    = "settled"
	rowUnrelated  = "unrelated"
	rowWorkloads  = "workloads"
	rowChurn      = "churn"
	rowManyNodes  = "many-nodes"
)

// experiment measures several rows that share a slow setup.
type experiment struct {
	rows []string
	run  func(*bench, context.Context) error
}

var experiments = []experiment{
	{[]string{rowRecreate, rowInPlace, rowGroup}, (*bench).statefulSets},
	{[]string{rowChurn}, (*bench).churn},
	{[]string{rowClones}, (*bench).cloneSets},
	{[]string{rowDaemon, rowZoneByZone}, (*bench).daemons},
	{[]string{rowNeighbours}, (*bench).neighbours},
	{[]string{rowPlugins}, (*bench).manyPlugins},
	{[]string{rowQuota}, (*bench).overQuota},
	// This experiment leaves its pods behind, and the next one its nodes, so they come last.
	{[]string{rowSettled, rowUnrelated, rowWorkloads}, (*bench).standing},
	{[]string{rowManyNodes}, (*bench).manyNodes},
}

type options struct {
	rows      []string
	rounds    int
	clones    int
	sets      int
	nodes     int
	installed int
	etcd36    bool
	idle      time.Duration
	profiles  string
}

func (o options) wants(row string) bool { return slices.Contains(o.rows, row) }

func main() {
	var o options
	rows := flag.String("rows", "", "rows to measure, with commas between (default all but "+rowManyNodes+")")
	flag.IntVar(&o.rounds, "rounds", 3, "rollouts of each sort, of which the table has the median")
	flag.IntVar(&o.clones, "clones", 1000, "pods in the row clones")
	flag.IntVar(&o.sets, "sets", 1000, "StatefulSets in the row churn")
	flag.IntVar(&o.nodes, "nodes", 5000, "nodes in the row many-nodes")
	flag.IntVar(&o.installed, "plugins", 30, "Go plugins in the row plugins")
	flag.BoolVar(&o.etcd36, "etcd-3.6", false, "run the etcd that tools/etcd pins, which takes minutes to build once")
	flag.DurationVar(&o.idle, "idle", 30*time.Second, "how long to watch settled workloads, and one over its quota")
	flag.StringVar(&o.profiles, "profiles", "",
		"folder for the manager's CPU and heap profiles; taking them raises its figures")
	flag.Parse()
	playground.Main(func(ctx context.Context) (err error) {
		if o.rounds < 1 || o.clones < 1 || o.sets < 1 || o.idle <= 0 {
			return errors.New("-rounds, -clones, -sets and -idle must be above zero")
		}
		if o.installed < 2 {
			return errors.New("-plugins must be at least 2")
		}
		o.rows, err = pickRows(*rows)
		if err != nil {
			return err
		}
		if first := o.firstNodes(); o.wants(rowManyNodes) && o.nodes <= first {
			return fmt.Errorf("-nodes must be above the %d nodes that the cluster starts with", first)
		}
		return run(ctx, o)
	})
}

// pickRows reads a list of rows. An empty list means all rows but the one that takes longest.
func pickRows(list string) ([]string, error) {
	var all []string
	for _, t := range experiments {
		all = append(all, t.rows...)
	}
	picked := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, row := range picked {
		if !slices.Contains(all, row) {
			return nil, fmt.Errorf("there is no row %q; choose from %s", row, strings.Join(all, ", "))
		}
	}
	if len(picked) == 0 {
		return slices.DeleteFunc(all, func(row string) bool { return row == rowManyNodes }), nil
	}
	return picked, nil
}

func run(ctx context.Context, o options) (err error) {
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	// What was measured before a failure is still worth printing.
	defer func() { err = errors.Join(err, b.table.print(os.Stdout), b.cluster.Stop()) }()
	for _, t := range experiments {
		if slices.ContainsFunc(t.rows, o.wants) {
			if err := t.run(b, ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
