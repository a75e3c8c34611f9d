package daemonset

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// memory is what passes from one pass of a DaemonSet to the next. Losing it
// costs two reads.
type memory struct {
	// read is the DaemonSet as it was last read in full.
	read     *appsv1.DaemonSet
	selector labels.Selector
	// hash is the snapshot's, for read's template.
	hash string
	// generation counts the templates so far. The API server gives that annotation
	// with the whole object, and never with its metadata alone.
	generation string
	failure    string
}
