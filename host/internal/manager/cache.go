package manager

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/stored"
)

// CacheOptions limits the caches to what Tack manages, so that the manager's
// memory does not grow with the rest of the cluster.
func CacheOptions(options Options) (cache.Options, error) {
	byObject := map[client.Object]cache.ByObject{
		&corev1.Node{}:      {Transform: items.StripNode},
		&corev1.Namespace{}: {Transform: stripAnnotations},
		&corev1.ConfigMap{}: {
			Namespaces: map[string]cache.Config{options.SystemNamespace: {}},
			Transform:  stripAnnotations,
		},
	}
	for object, label := range registry.CacheLabels() {
		selector, err := labels.Parse(label)
		if err != nil {
			return cache.Options{}, err
		}
		byObject[object] = cache.ByObject{Label: selector}
	}
	var namespaces map[string]cache.Config
	if len(options.Namespaces) > 0 {
		namespaces = map[string]cache.Config{}
		for _, namespace := range options.Namespaces {
			namespaces[namespace] = cache.Config{}
		}
	}
	return cache.Options{DefaultNamespaces: namespaces, DefaultTransform: strip, ByObject: byObject}, nil
}

// strip drops what no controller reads. An update that has no managedFields
// leaves the server's as they are.
func strip(object any) (any, error) {
	if o, ok := object.(metav1.Object); ok {
		o.SetManagedFields(nil)
	}
	return stored.Transform(object)
}

// stripAnnotations drops the annotations too. Only the metadata of ConfigMaps and
// namespaces is watched, but "kubectl apply" keeps a copy of the object there.
func stripAnnotations(object any) (any, error) {
	if o, ok := object.(metav1.Object); ok {
		o.SetAnnotations(nil)
	}
	return strip(object)
}
