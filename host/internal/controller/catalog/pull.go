package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci"
	"tack.dev/tack/host/internal/plugin/webclient"
)

// pull downloads one module from a registry. It runs in the background, so that a slow registry
// does not occupy a worker that other Plugins need. It retries until it succeeds or is stopped. The
// zero value is idle.
type pull struct {
	target pullTarget
	cancel context.CancelFunc
	// latest is the result of the last attempt.
	latest *atomic.Pointer[pullResult]
}

type pullTarget struct {
	source v1alpha1.OCISource
	digest string
	// anyTag asks for the module by its digest alone.
	anyTag bool
}

type pullResult struct {
	wasm    []byte
	failure *failure
}

// get returns the latest result for a target, and starts pulling if the target is new. Wake is
// called after each attempt.
func (p *pull) get(ctx context.Context, from sources, target pullTarget, wake func()) ([]byte, error) {
	if p.latest == nil || p.target != target {
		p.stop()
		latest := new(atomic.Pointer[pullResult])
		latest.Store(&pullResult{failure: failf(v1alpha1.ReasonPulling, "pulling %s", target.source.Reference)})
		ctx, cancel := context.WithCancel(ctx)
		*p = pull{target, cancel, latest}
		go from.keepPulling(ctx, target, func(result *pullResult) {
			latest.Store(result)
			wake()
		})
	}
	result := p.latest.Load()
	if result.failure != nil {
		return nil, result.failure
	}
	return result.wasm, nil
}

// release drops the module of a pull that has succeeded. Get then returns no module and no error.
func (p *pull) release() {
	if p.latest != nil && p.latest.Load().failure == nil {
		p.latest.Store(&pullResult{})
	}
}

func (p *pull) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	*p = pull{}
}

func (s sources) keepPulling(ctx context.Context, target pullTarget, report func(*pullResult)) {
	for delay := firstRetry; ; delay = min(2*delay, maxRetry) {
		wasm, err := s.pull(ctx, target)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			report(&pullResult{wasm: wasm})
			return
		}
		report(&pullResult{failure: pullFailure(err)})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

func (s sources) pull(ctx context.Context, target pullTarget) ([]byte, error) {
	options := oci.Options{PlainHTTP: target.source.PlainHTTP, Timeout: s.pullTimeout}
	if name := target.source.PullSecret; name != "" {
		key := client.ObjectKey{Namespace: s.namespace, Name: name}
		secret, err := s.readSecret(ctx, key)
		if err != nil {
			return nil, err
		}
		options.Keychain, err = oci.PullSecret(secret)
		if err != nil {
			return nil, failf(v1alpha1.ReasonSourceInvalid, "Secret %s: %v", key, err)
		}
	}
	artifact, err := oci.Parse(target.source.Reference, options)
	switch {
	case err != nil:
		return nil, err
	case target.anyTag:
		return artifact.PullBlob(ctx, target.digest)
	}
	return artifact.Pull(ctx, target.digest)
}

func (s sources) readSecret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, oci.DefaultTimeout)
	defer cancel()
	secret := &corev1.Secret{}
	switch err := s.live.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return nil, failf(v1alpha1.ReasonSourceNotFound,
			"Secret %s does not exist; make it with `kubectl create secret docker-registry`", key)
	case apierrors.IsForbidden(err):
		return nil, failf(v1alpha1.ReasonSourceInvalid, "the manager may not get Secret %s; grant it that right", key)
	case err != nil:
		return nil, fmt.Errorf("getting Secret %s: %s", key, webclient.Cause(err))
	}
	return secret, nil
}

// pullVerdicts gives the reason and the remedy for each kind of error.
var pullVerdicts = map[oci.Kind]struct{ reason, remedy string }{
	oci.Unavailable: {v1alpha1.ReasonSourceUnavailable, "; Tack will retry"},
	oci.Denied:      {v1alpha1.ReasonSourceUnavailable, "; check spec.source.oci.pullSecret"},
	oci.NotFound:    {v1alpha1.ReasonSourceNotFound, "; push it, or correct spec.source.oci.reference"},
	oci.Invalid:     {v1alpha1.ReasonSourceInvalid, ""},
	oci.Mismatch:    {v1alpha1.ReasonDigestMismatch, "; correct spec.sha256, or push that module again"},
}

func pullFailure(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	kind := oci.Unavailable
	if known, ok := errors.AsType[*oci.Error](err); ok {
		kind = known.Kind
	}
	return failf(pullVerdicts[kind].reason, "%v%s", err, pullVerdicts[kind].remedy)
}
