package daemonset

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/internal/daemon"
)

// memory is what passes from one pass of a DaemonSet to the next. Losing it
// costs two reads, and has nodes judged by their timestamps.
type memory struct {
	watch daemon.Watch
	// read is the DaemonSet as it was last read in full.
	read     *appsv1.DaemonSet
	selector labels.Selector
	// hash is the snapshot's, for read's template.
	hash string
	// readSince is when that generation was first read.
	readSince time.Time
	// generation counts the templates so far. The API server gives that annotation
	// with the whole object, and never with its metadata alone.
	generation string
	failure    string
	// revisions are the metadata of the DaemonSet's, with the records that this
	// process has written since it read them.
	revisions []*metav1.PartialObjectMetadata
	// doubtUntil is how long a record whose write has failed may still land.
	doubtUntil time.Time
	// specs have, by revision, what a quota charges its pods for.
	specs map[string]*corev1.PodSpec
}
