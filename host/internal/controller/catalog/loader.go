package catalog

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/signature"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/text"
)

// A transient failure is retried after firstRetry. The delay doubles up to maxRetry.
const (
	firstRetry = 500 * time.Millisecond
	maxRetry   = time.Minute
)

// loader loads the versions of one Plugin object, and holds the version that is serving. Only the
// worker that reconciles that Plugin uses the loader.
type loader struct {
	metrics *pluginMetrics
	name    string
	uid     types.UID
	log     hclog.Logger
	box     *sandbox.Sandbox
	sources sources
	keys    signature.Keys
	// wake requeues the Plugin.
	wake func()

	// wanted pulls the spec's version, and fallback the one that status records.
	wanted, fallback pull
	// inUse says whether this reconcile needs the module compiled.
	inUse bool
	// attempted is true once a reconcile has tried to load the Plugin for a user. Other workers read it.
	attempted atomic.Bool
	// serving is the last version that loaded, if any did. A Plugin that is not in use keeps none from
	// one reconcile to the next, and finds its last good version in status.
	serving *version
	// checked is the last build that loaded, here or for an earlier manager. It need not be compiled
	// again until it is in use.
	checked struct {
		build build
		about about
	}
	// announced is the build that the log last named.
	announced build
	// refused caches the last two permanent compile failures, which are those of the spec's version
	// and the fallback, so that neither is compiled again on each event.
	refused [2]struct {
		build   build
		failure *failure
	}
	// delay is the backoff before the latest retry.
	delay time.Duration
}

// version is a loaded module and the spec that it came from, digest included.
type version struct {
	spec  v1alpha1.PluginSpec
	build build
	about about
	// plugin is nil if the module did not have to be compiled.
	plugin *guest.Plugin
	// signer names the key that verified the module, if one had to.
	signer string
	// backup can store a module that came from a registry.
	backup *Installation
}

// build is everything that determines whether and how a module loads.
type build struct {
	digest string
	limits sandbox.Limits
}

// about is what status shows of a module's description.
type about struct {
	version, sdkVersion string
	hooks               []string
}

// load makes a spec's module the serving version. After an error nothing has changed. The caller
// closes the module that was replaced.
//
// The source is read even if its module is serving already, so that damage is reported now rather
// than when the next manager starts. A registry is contacted only until one pull has succeeded.
func (s *loader) load(ctx context.Context, spec v1alpha1.PluginSpec, backup []string) (err error) {
	var wasm []byte
	if spec.Source.OCI != nil {
		wasm, err = s.pull(ctx, spec, backup)
	} else {
		s.wanted.stop()
		wasm, spec.SHA256, err = s.sources.fetch(ctx, spec.Source, spec.SHA256)
	}
	if err != nil {
		return err
	}
	return s.serve(ctx, spec, wasm)
}

// pull returns the spec's module from its registry. A module that was pulled and then released is
// read from its copy in the cluster, or pulled again if that copy is lost.
func (s *loader) pull(ctx context.Context, spec v1alpha1.PluginSpec, backup []string) ([]byte, error) {
	target := pullTarget{source: *spec.Source.OCI, digest: spec.SHA256}
	wasm, err := s.wanted.get(ctx, s.sources, target, s.wake)
	if wasm != nil || err != nil {
		return wasm, err
	}
	wasm, _, err = s.sources.fetch(ctx, localSource(spec.Source, backup), spec.SHA256)
	if _, lost := errors.AsType[*failure](err); lost {
		s.wanted.stop()
		return s.wanted.get(ctx, s.sources, target, s.wake)
	}
	return wasm, err
}

// restore is like load, for the last good version. A module from a registry is read from its copy
// in the cluster, or else pulled by digest, because its tag may have moved.
func (s *loader) restore(ctx context.Context, spec v1alpha1.PluginSpec, backup []string) error {
	wasm, _, err := s.sources.fetch(ctx, localSource(spec.Source, backup), spec.SHA256)
	if _, failed := errors.AsType[*failure](err); failed && spec.Source.OCI != nil {
		target := pullTarget{source: *spec.Source.OCI, digest: spec.SHA256, anyTag: true}
		wasm, err = s.fallback.get(ctx, s.sources, target, s.wake)
	}
	if err != nil {
		return err
	}
	return s.serve(ctx, spec, wasm)
}

// serve verifies a module that has the spec's digest, and makes it the serving version. It compiles
// the module if that is in use, or has not been checked yet.
func (s *loader) serve(ctx context.Context, spec v1alpha1.PluginSpec, wasm []byte) (err error) {
	next := &version{spec: spec, build: build{spec.SHA256, limitsOf(spec.Limits)}}
	next.signer, err = verify(s.keys, spec, wasm)
	if err != nil {
		return err
	}
	if s.serving != nil && s.serving.build == next.build {
		next.plugin, next.backup = s.serving.plugin, s.serving.backup
	} else if s.inUse || s.checked.build != next.build {
		next.plugin, err = s.compile(ctx, wasm, next.build)
		if err != nil {
			if s.checked.build == next.build {
				s.checked.build = build{}
			}
			return err
		}
		d := next.plugin.Description()
		s.checked.build, s.checked.about = next.build, about{d.Version, d.SDKVersion, text.Strings(d.Hooks)}
	}
	next.about = s.checked.about
	if spec.Source.OCI == nil {
		next.backup = nil
	} else if next.backup == nil {
		next.backup = NewInstallation(s.sources.live, s.sources.namespace, s.name, wasm)
	}
	s.serving = next
	s.fallback.stop()
	return nil
}

func (s *loader) compile(ctx context.Context, wasm []byte, b build) (*guest.Plugin, error) {
	for _, refused := range s.refused {
		if refused.build == b {
			return nil, refused.failure
		}
	}
	options := guest.Options{Limits: b.limits, Log: s.logLine, Observe: s.metrics.observe, Builtin: rules.Builtin()}
	plugin, err := guest.Load(ctx, s.box, wasm, options)
	if err == nil || ctx.Err() != nil || errors.Is(err, sandbox.ErrClosed) {
		return plugin, err
	}
	// On a busy machine a good module can time out or fail to get memory, so retry those errors.
	cause, transient := err.Error(), errors.Is(err, syscall.ENOMEM)
	if verdict, ok := errors.AsType[*guest.Error](err); ok {
		cause, transient = verdict.Message, verdict.Reason == guest.ReasonTimedOut
	}
	f := failf(v1alpha1.ReasonModuleInvalid, "module %s cannot run: %s", ShortDigest(b.digest), cause)
	f.retry = transient
	if !transient {
		s.refused[1] = s.refused[0]
		s.refused[0].build, s.refused[0].failure = b, f
	}
	return nil, f
}

// recall takes the version that a status calls serving as checked.
func (s *loader) recall(status *v1alpha1.PluginStatus) {
	if len(status.Hooks) > 0 {
		s.checked.build = build{status.SHA256, limitsOf(status.Limits)}
		s.checked.about = about{status.Version, status.SDKVersion, status.Hooks}
	}
}

// entry returns what the catalog should hold for the serving version.
func (s *loader) entry() entry {
	v := s.serving
	e := entry{
		plugin: v.plugin, signals: v.spec.Signals, actions: v.spec.Actions,
		metrics: s.metrics, build: v.build, about: v.about,
	}
	if v.plugin == nil {
		e.err = strategy.ErrPluginLoading
	}
	return e
}

// backOff returns how long to wait before the next attempt, or zero for none.
func (s *loader) backOff(retry bool) time.Duration {
	if retry {
		s.delay = min(max(2*s.delay, firstRetry), maxRetry)
	} else {
		s.delay = 0
	}
	return s.delay
}

func (s *loader) logLine(line guest.LogLine) {
	var pairs []any
	if w := line.Workload; w.Name != "" {
		pairs = []any{"kind", w.Kind, "namespace", w.Namespace, "name", w.Name}
	}
	s.log.Log(hclog.LevelFromString(line.Level), line.Text, pairs...)
}

// plugin is the serving module, or nil.
func (s *loader) plugin() *guest.Plugin {
	if s == nil || s.serving == nil {
		return nil
	}
	return s.serving.plugin
}

// close frees everything that a loader holds. Call it after the module has left the catalog.
func (s *loader) close() {
	if s != nil {
		s.wanted.stop()
		s.fallback.stop()
		unload(s.plugin())
	}
}

// unload frees a module that is no longer in the catalog. It accepts nil.
func unload(plugin *guest.Plugin) {
	if plugin != nil {
		plugin.Close()
	}
}

// limitsOf returns a Plugin's limits as the sandbox takes them.
func limitsOf(limits v1alpha1.PluginLimits) sandbox.Limits {
	var out sandbox.Limits
	if limits.Timeout != nil {
		out.Timeout = limits.Timeout.Duration
	}
	if limits.Memory != nil {
		out.Memory = limits.Memory.Value()
	}
	return out
}
