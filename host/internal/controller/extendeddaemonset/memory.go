package extendeddaemonset

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// memory is what one reconcile leaves for the next. Losing it can cost an extra request or end a wait early.
// It also makes the loss of a node be judged by the node's timestamps.
type memory struct {
	// searched says that the last search left no pod outside the caches to adopt. The search is repeated if one
	// of the pods in present vanishes from the cache, because that pod may only have lost Tack's label.
	searched    bool
	present     sets.Set[types.UID]
	specCheck   dryrun.SpecCheck
	comparisons comparisons
	// watchesDatadog says that the last search found pods of Datadog's replica sets.
	watchesDatadog bool
	// oldDaemonSet is the DaemonSet that is being taken over.
	oldDaemonSet oldDaemonSet
	// lastSetStatus is when the status of a replica set was last written.
	lastSetStatus time.Time
	lossDetector  daemon.LossDetector
	memos         memos

	recentWrites
}

// recentWrites is the part of memory that a plan reads.
type recentWrites struct {
	// failedCreates are the nodes whose pods could not be created.
	failedCreates sets.Set[string]
	// lastBatch is when pods were last deleted or created.
	lastBatch time.Time
	// lastDeletion is when pods were last deleted, and deletedFor names the replica set that they made way for.
	lastDeletion  time.Time
	deletedFor    string
	deleteBackoff map[deletionKey]deletionDelay
	createBackoff createBackoff
}

// Some pods come back only to be deleted again: a pod that keeps failing, and the pod of an old DaemonSet that
// is still running. The second such deletion on a node waits firstDeleteWait, and the wait then doubles up to
// maxDeleteWait. It is reset after deleteWaitReset without a deletion.
const (
	firstDeleteWait = 10 * time.Second
	maxDeleteWait   = 15 * time.Minute
	deleteWaitReset = 30 * time.Minute
)

// deletionKey identifies the pods that one owner has on one node.
type deletionKey struct {
	owner types.UID
	node  string
}

func deletionKeyOf(pod *corev1.Pod) deletionKey {
	return deletionKey{controllerOf(pod), daemon.NodeOf(pod)}
}

// deletionDelay is the time of the last deletion, and how long the next deletion must wait.
type deletionDelay struct {
	at   time.Time
	wait time.Duration
}

// record notes a plan whose status is stored and whose pods are about to be written.
func (p *recentWrites) record(a *actions, now time.Time) {
	if len(a.deletes)+len(a.creates) > 0 {
		p.lastBatch = now
	}
	if len(a.deletes) > 0 {
		p.lastDeletion, p.deletedFor = now, a.status.ActiveReplicaSet
		if a.status.Canary != nil {
			p.deletedFor = a.status.Canary.ReplicaSet
		}
	}
	maps.DeleteFunc(p.deleteBackoff, func(_ deletionKey, d deletionDelay) bool {
		return now.Sub(d.at) >= deleteWaitReset
	})
}

// delayNextDeletion notes that a pod has been deleted, so that the deletion of its successor must wait.
func (p *recentWrites) delayNextDeletion(pod *corev1.Pod, now time.Time) {
	if p.deleteBackoff == nil {
		p.deleteBackoff = map[deletionKey]deletionDelay{}
	}
	key := deletionKeyOf(pod)
	p.deleteBackoff[key] = deletionDelay{now, min(max(2*p.deleteBackoff[key].wait, firstDeleteWait), maxDeleteWait)}
}
