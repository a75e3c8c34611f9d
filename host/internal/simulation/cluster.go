// Package simulation runs Tack's own controllers on a cluster in memory, on a
// virtual clock and one goroutine. The same calls with the same seed make the
// same writes at the same times.
//
// Nothing happens between calls: change the cluster through Client or the
// methods of kube.Models, and then let time pass with RunFor or Settle.
package simulation

import (
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/simulation/loop"
)

// User is the actor of the changes made through Cluster.Client. A controller's
// actor is its name in registry.All, and package kube defines the other actors.
const User = "user"

// Options describe a cluster.
type Options struct {
	// Start is where the clock begins.
	Start time.Time
	// Seed decides the names that are generated.
	Seed uint64
	kube.Options
}

// Cluster is a control plane and its nodes. It begins with no node, and no manager.
type Cluster struct {
	*loop.Loop
	*kube.Models
	// Store is for reading without copies, and for subscribing to changes.
	Store *apiserver.Store
	// Client reads from the store, and no faults are injected into its writes.
	Client client.Client

	err error
}

// New returns an empty cluster.
func New(options Options) *Cluster {
	c := &Cluster{Loop: loop.New(options.Start)}
	c.Store = apiserver.NewStore(c.Now, options.Seed)
	c.Models = kube.Start(c.Loop, c.Store, options.Options)
	c.Client = apiserver.NewClient(c.Store, User, nil)
	return c
}

// ErrNotSettled means that work was still scheduled when Settle's time ran out.
var ErrNotSettled = errors.New("the cluster has not settled")

// RunFor lets time pass, and returns Err.
func (c *Cluster) RunFor(d time.Duration) error {
	c.RunUntil(c.Now().Add(d))
	return c.err
}

// Settle runs until no work or timer is left, or for at most the given time.
func (c *Cluster) Settle(limit time.Duration) error {
	for end := c.Now().Add(limit); c.err == nil; {
		if _, due := c.Next(); !due {
			break
		}
		if !c.Step(end) {
			return ErrNotSettled
		}
	}
	return c.err
}

// Err returns why a manager has stopped permanently: it could not start, or it
// kept reconciling without any time passing.
func (c *Cluster) Err() error { return c.err }
