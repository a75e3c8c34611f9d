package simtest

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// Namespace holds every object of a test.
const Namespace = "ns"

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: Namespace, Name: name} }

// Get returns the stored object of that name in Namespace, or nil. The object must not be modified.
func Get[O client.Object](c *Cluster, name string) O { return apiserver.Get[O](c.Store, key(name)) }

// List returns the stored objects of a type, ordered by name. They must not be modified.
func List[O client.Object](c *Cluster) []O { return apiserver.List[O](c.Store) }

// Decode lays YAML over a value. Fields that the YAML leaves out stay as they are, even in the elements of a list.
func (c *Cluster) Decode(text string, into any) {
	c.T.Helper()
	c.Must(yaml.UnmarshalStrict([]byte(text), into))
}

// Create lays a manifest over an object, and creates the object in Namespace.
func (c *Cluster) Create(object client.Object, manifest string) {
	c.T.Helper()
	c.Decode(manifest, object)
	object.SetNamespace(Namespace)
	c.Must(c.Client.Create(context.Background(), object))
}

// Update changes the metadata or spec of an object through the API server, as a user would. The
// function gets a copy of the object's latest version.
func Update[O client.Object](c *Cluster, object O, change func(O)) {
	c.T.Helper()
	c.Must(c.Client.Update(context.Background(), changed(c, object, change)))
}

// Overwrite is Update without the API server's checks, defaults and new generation. It can change
// anything, such as a status or the immutable fields of a pod.
func Overwrite[O client.Object](c *Cluster, object O, change func(O)) {
	c.Store.Put(simulation.User, changed(c, object, change))
}

// Put stores a copy of an object as it is, without the API server's checks, whether or not the object exists.
// It does nothing if the object is unchanged, so that no needless reconcile can hide a missing requeue.
func (c *Cluster) Put(object client.Object) {
	next, stored := apiserver.DeepCopy(object), c.Store.Latest(object)
	if stored != nil {
		next.SetResourceVersion(stored.GetResourceVersion())
	}
	if !reflect.DeepEqual(stored, next) {
		c.Store.Put(simulation.User, next)
	}
}

func changed[O client.Object](c *Cluster, object O, change func(O)) O {
	latest := apiserver.DeepCopy(c.Store.Latest(object)).(O)
	change(latest)
	return latest
}

// Request asks for an action on a workload's rollout, as `tack rollout` does.
func (c *Cluster) Request(workload client.Object, verb v1alpha1.RolloutVerb) {
	c.T.Helper()
	Update(c, workload, func(latest client.Object) {
		request := fmt.Sprintf(`{"id":%q,"verb":%q}`, latest.GetResourceVersion(), verb)
		annotation := labels.Set{v1alpha1.AnnotationRolloutRequest: request}
		latest.SetAnnotations(labels.Merge(latest.GetAnnotations(), annotation))
	})
}

// Evict asks once for the eviction of a pod, as a drain does, and reports whether the pod's budget has allowed
// it. Any other failure fails the test.
func (c *Cluster) Evict(pod string) bool {
	c.T.Helper()
	err := c.Cluster.Evict(key(pod))
	if !apierrors.IsTooManyRequests(err) {
		c.Must(err)
	}
	return err == nil
}

// Evictable names the pods that a drain could evict now, if it took only that one. It changes nothing.
func (c *Cluster) Evictable() (names []string) {
	for _, pod := range List[*corev1.Pod](c) {
		_, err := c.Store.BeginEviction(kube.Drainer, key(pod.Name), client.DeleteOptions{})
		if err == nil && pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Remove makes an object vanish at once, whatever its finalizers and grace period.
func (c *Cluster) Remove(object client.Object) {
	Overwrite(c, object, func(latest client.Object) {
		latest.SetDeletionTimestamp(&metav1.Time{Time: c.Now()})
		latest.SetDeletionGracePeriodSeconds(nil)
		latest.SetFinalizers(nil)
	})
}
