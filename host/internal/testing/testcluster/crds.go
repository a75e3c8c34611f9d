package testcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
)

func (c *Cluster) installCRDs(ctx context.Context) error {
	crds, err := decodeCRDs(c.options.CRDs)
	if err != nil || len(crds) == 0 {
		return err
	}
	client, err := apiextensionsclient.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if _, err := client.CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("install CRD %s: %w", crd.Name, err)
		}
	}
	return c.Await(ctx, "the CRDs", func(ctx context.Context) error {
		// Clients find a kind through discovery, which trails the condition.
		_, discovered, err := discovery.ServerGroupsAndResources(c.Client.Discovery())
		if err != nil {
			return err
		}
		for _, crd := range crds {
			live, err := client.CustomResourceDefinitions().Get(ctx, crd.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if !apihelpers.IsCRDConditionTrue(live, apiextensionsv1.Established) || !isDiscovered(live, discovered) {
				return fmt.Errorf("%s is not served yet: %v", crd.Name, live.Status.Conditions)
			}
		}
		return nil
	})
}

func decodeCRDs(streams [][]byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, stream := range streams {
		decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(stream), 4096)
		for {
			var crd *apiextensionsv1.CustomResourceDefinition
			err := decoder.Decode(&crd)
			if errors.Is(err, io.EOF) {
				break
			}
			switch {
			case err != nil:
				return nil, fmt.Errorf("decode a CRD: %w", err)
			case crd == nil: // An empty document.
			case crd.Kind != "CustomResourceDefinition":
				return nil, fmt.Errorf("found a %q among the CRDs: create it after Start", crd.Kind)
			default:
				crds = append(crds, crd)
			}
		}
	}
	return crds, nil
}

func isDiscovered(crd *apiextensionsv1.CustomResourceDefinition, discovered []*metav1.APIResourceList) bool {
	isPlural := func(resource metav1.APIResource) bool { return resource.Name == crd.Spec.Names.Plural }
	for _, version := range crd.Spec.Versions {
		if version.Served && !slices.ContainsFunc(discovered, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == crd.Spec.Group+"/"+version.Name &&
				slices.ContainsFunc(list.APIResources, isPlural)
		}) {
			return false
		}
	}
	return true
}
