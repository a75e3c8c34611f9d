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
// actor is its name in registry.All, and package kube has the rest.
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
	// Store is for reading without copies, and for hearing of every change.
	Store *apiserver.Store
	// Client reads live, and its writes meet no faults.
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

// ErrRestless means that something was still due when Settle's time ran out.
var ErrRestless = errors.New("the cluster has not come to rest")

// RunFor lets time pass, and returns Err.
func (c *Cluster) RunFor(d time.Duration) error {
	c.RunUntil(c.Now().Add(d))
	return c.err
}

// Settle runs until nothing at all is due, not even a timer, or for at most the
// given time.
func (c *Cluster) Settle(limit time.Duration) error {
	for end := c.Now().Add(limit); c.err == nil; {
		if _, due := c.Next(); !due {
			break
		}
		if !c.Step(end) {
			return ErrRestless
		}
	}
	return c.err
}

// Err returns why a manager has stopped for good: it could not start, or its
// passes went on and on at one instant.
func (c *Cluster) Err() error { return c.err }
