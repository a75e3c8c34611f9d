package extendeddaemonset

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/dryrun"
)

// memory is what one pass leaves for the next. Losing it costs a request or a wait
// that ends early, and has nodes judged by their timestamps.
type memory struct {
	// searched says that nothing is known to hide from the caches, and present
	// holds the pods whose absence would put that in doubt.
	searched    bool
	present     sets.Set[types.UID]
	specCheck   dryrun.SpecCheck
	comparisons comparisons
	// watchesDatadog says that the last search found pods of Datadog's replica sets.
	watchesDatadog bool
	// oldDaemonSet is the one that is being taken over.
	oldDaemonSet oldDaemonSet
	// lastSetStatus is when the status of a replica set was last written.
	lastSetStatus time.Time
	watch         daemon.Watch

	past
}

// past is the part of memory that a plan reads.
type past struct {
	// failure is why the last pass's writes failed, and unfilled lists the nodes
	// whose pods could not be created.
	failure  string
	unfilled sets.Set[string]

	lastBatch time.Time
	// lastDeletion is when a pod last went, and deleter the replica set it went for.
	lastDeletion time.Time
	deleter      string
	strikes      map[strikeKey]strike
	backoff      createBackoff
}

// The back-off of pods that keep coming back only to be deleted.
const (
	firstStrike  = 10 * time.Second
	maxStrike    = 15 * time.Minute
	strikesLapse = 30 * time.Minute
)

type strikeKey struct {
	owner types.UID
	node  string
}

// strike is the latest such deletion, and how long the next has to wait.
type strike struct {
	at   time.Time
	wait time.Duration
}

// record notes a plan whose status is stored and whose pods are about to be written.
func (p *past) record(a *actions, now time.Time) {
	if len(a.deletes)+len(a.creates) > 0 {
		p.lastBatch = now
	}
	if len(a.deletes) > 0 {
		p.lastDeletion, p.deleter = now, a.status.ActiveReplicaSet
		if a.status.Canary != nil {
			p.deleter = a.status.Canary.ReplicaSet
		}
	}
	maps.DeleteFunc(p.strikes, func(_ strikeKey, s strike) bool { return now.Sub(s.at) >= strikesLapse })
}

// strike makes the next deletion on a node wait.
func (p *past) strike(key strikeKey, now time.Time) {
	if p.strikes == nil {
		p.strikes = map[strikeKey]strike{}
	}
	p.strikes[key] = strike{now, min(max(2*p.strikes[key].wait, firstStrike), maxStrike)}
}
