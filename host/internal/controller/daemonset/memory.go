package daemonset

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/internal/controller/daemon"
)

// memory is what one reconcile of a DaemonSet leaves for the next. A manager that has lost its memory makes
// two more reads, and judges which nodes were lost by their timestamps alone.
type memory struct {
	watch daemon.LossDetector
	memos memos
	// read is the DaemonSet as it was last read in full.
	read     *appsv1.DaemonSet
	selector labels.Selector
	// hash identifies the ControllerRevision that holds read's template. While hash is empty, each reconcile
	// reads the DaemonSet again.
	hash string
	// readSince is when the present generation of the DaemonSet was first read.
	readSince time.Time
	// generation counts the templates so far. It comes from an annotation that the API server returns with
	// the whole DaemonSet, but not with its metadata alone.
	generation string
	// revisions are the metadata of the DaemonSet's ControllerRevisions. They include the rollout records
	// that this process has written since it listed the revisions.
	revisions []*metav1.PartialObjectMetadata
	// recordPendingUntil is the time until which a failed write of a rollout record may still take effect.
	recordPendingUntil time.Time
	// specs holds, by revision name, the parts of the pod spec that a quota charges for.
	specs map[string]*corev1.PodSpec
}
