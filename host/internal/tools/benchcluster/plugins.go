package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const (
	// goPlugin is the module that each Plugin gets a variant of.
	goPlugin = "bin/plugins/zone-by-zone.wasm"
	// moreInUse is the most Plugins that come into use beside the first.
	moreInUse = 4
)

// pluginRun is one pod that rolls out under the Plugin whose name comes last.
type pluginRun struct {
	*fleet
	names []string
	typed client.Client
}

// manyPlugins measures what installed plugins cost a manager, beside a manager that has only the one in use.
func (b *bench) manyPlugins(ctx context.Context) (err error) {
	r := &pluginRun{}
	for i := range b.installed {
		r.names = append(r.names, fmt.Sprintf("plugin-%03d", i))
	}
	r.typed, err = client.New(b.cluster.Config, client.Options{Scheme: stored.NewScheme()})
	if err != nil {
		return err
	}
	r.fleet, err = b.launchTack(ctx, tackStatefulSet, 1)
	if err != nil {
		return err
	}
	unused, used := r.names[:len(r.names)-1], r.names[len(r.names)-1:]
	more := min(moreInUse, len(unused))
	// The times are in seconds, and the memory is in MiB.
	var timeOne, timeAll, one, installed, restarted, inUse float64
	for _, step := range []func() error{
		func() error { return r.installAll(ctx, used) },
		func() error { return r.list(ctx, used) },
		func() error { return r.restarts(ctx, &timeOne) },
		func() error { return r.memory(ctx, &one) },
		func() error { return r.installAll(ctx, unused) },
		func() error { return r.memory(ctx, &installed) },
		func() error { return r.restarts(ctx, &timeAll) },
		func() error { return r.memory(ctx, &restarted) },
		func() error { return r.list(ctx, r.names[len(unused)-more:]) },
		func() error { return r.rollOut(ctx) },
		func() error { return r.memory(ctx, &inUse) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	b.table.beside(rowPlugins, fmt.Sprintf("first decision with %d installed, s", len(r.names)), timeAll, timeOne, 1.5)
	perPlugin := func(figure string, growth float64, plugins int, limit float64) {
		mib := growth / float64(plugins)
		b.table = append(b.table,
			line{rowPlugins, figure, format(mib), "-", fmt.Sprint("under ", limit), mib < limit})
	}
	perPlugin("MiB for each unused, once installed", installed-one, len(unused), 2)
	perPlugin("MiB for each unused, after a start", restarted-one, len(unused), 2)
	perPlugin("MiB for each further one in use", inUse-restarted, more, 25)

	for _, name := range r.names {
		err = errors.Join(err, b.plugins().Delete(ctx, name, metav1.DeleteOptions{}))
	}
	return errors.Join(err, r.retire(ctx), b.sayLoad())
}

// installAll stores modules in ConfigMaps, as "tack plugin install" does. Each gets a custom section
// with its name, because modules with the same bytes would share their compiled code.
func (r *pluginRun) installAll(ctx context.Context, names []string) error {
	wasm, err := os.ReadFile(goPlugin)
	if err != nil {
		return err
	}
	for _, name := range names {
		section := append([]byte{0, byte(len(name) + 1), byte(len(name))}, name...)
		in := catalog.NewInstallation(r.typed, shipped.Namespace, name, slices.Concat(wasm, section))
		if _, err := in.Apply(ctx); err != nil {
			return err
		}
		if err := in.Await(ctx, patience); err != nil {
			return err
		}
	}
	return nil
}

// list makes the workload list those Plugins.
func (r *pluginRun) list(ctx context.Context, names []string) error {
	var entries []string
	for _, name := range names {
		entries = append(entries, fmt.Sprintf(`{"name": %q}`, name))
	}
	return r.set(ctx, "/spec/plugins", "["+strings.Join(entries, ",")+"]")
}

func (r *pluginRun) nextImage() string {
	return strconv.Quote(fmt.Sprint("example.com/app:v", r.generation))
}

// rollOut has each listed plugin decide.
func (r *pluginRun) rollOut(ctx context.Context) error { return r.set(ctx, imagePath, r.nextImage()) }

// restarts finds the median time to a first decision.
func (r *pluginRun) restarts(ctx context.Context, seconds *float64) error {
	var costs []cost
	for range r.rounds {
		elapsed, err := r.restart(ctx)
		if err != nil {
			return err
		}
		r.say("%s: the first decision came %.2f s after the start.", rowPlugins, elapsed.Seconds())
		costs = append(costs, cost{elapsed: elapsed.Seconds()})
	}
	*seconds = median(costs).elapsed
	return nil
}

// restart changes the image while no manager runs. It returns the time from the start of the next manager
// until that deletes the pod, which it does only once the plugin has selected the pod.
func (r *pluginRun) restart(ctx context.Context) (time.Duration, error) {
	pods, name := r.cluster.Client.CoreV1().Pods(r.namespace), workloadName(0)+"-0"
	old, err := pods.Get(ctx, name, metav1.GetOptions{})
	err = errors.Join(err, r.owner.process.Kill(), r.patch(ctx, map[string]string{imagePath: r.nextImage()}))
	if err != nil {
		return 0, err
	}
	r.owner, err = r.startTack(ctx)
	if err != nil {
		return 0, err
	}
	started := time.Now()
	if err := r.await(ctx, r.owner, "the first decision", func(ctx context.Context) (bool, error) {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
		return pod.UID != old.UID || pod.DeletionTimestamp != nil, nil
	}); err != nil {
		return 0, err
	}
	elapsed := time.Since(started)
	return elapsed, r.awaitDone(ctx)
}

// memory reads the manager's resident memory once it has come to rest.
func (r *pluginRun) memory(ctx context.Context, mib *float64) error {
	errPause := pause(ctx, rest)
	used, errUsage := readUsage(r.owner.process.PID())
	*mib = used.resident
	r.say("%s: the manager has %.0f MiB.", rowPlugins, *mib)
	return errors.Join(errPause, errUsage, r.owner.process.Err())
}
