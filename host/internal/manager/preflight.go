package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

const (
	// answerTimeout is how long the API server has to answer a first request.
	answerTimeout = 10 * time.Second
	// establishTimeout is how long to wait for CRDs and roles that were applied
	// a moment ago to take effect.
	establishTimeout = 2 * time.Second
)

// preflight fails at once on problems that controller-runtime would retry for
// minutes.
func preflight(ctx context.Context, config *rest.Config, options Options, enabled []*kinds.Kind) error {
	resources := []string{"plugins"}
	for _, k := range enabled {
		resources = append(resources, k.CRDs...)
	}
	// A manager that ran without this CRD would not notice when a first policy arrives.
	resources = append(resources, "rolloutpolicies")
	if err := CheckCluster(ctx, config, resources...); err != nil {
		return err
	}

	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := checkPolicyRights(ctx, clientset.RESTClient()); err != nil || !options.LeaderElect {
		return err
	}
	_, err = clientset.CoreV1().Namespaces().Get(ctx, options.SystemNamespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("--leader-elect keeps its Lease in namespace %s, which does not exist; "+
			"create it, or set --system-namespace",
			options.SystemNamespace)
	}
	return nil
}

// checkPolicyRights returns an error if the manager may not list what every controller waits for.
func checkPolicyRights(ctx context.Context, api rest.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	deadline := time.Now().Add(establishTimeout)
	policies := "/apis/" + v1alpha1.GroupVersion.String() + "/rolloutpolicies"
	for _, path := range []string{policies, "/api/v1/namespaces"} {
		for apierrors.IsForbidden(api.Get().AbsPath(path).Param("limit", "1").Do(ctx).Error()) {
			if time.Now().After(deadline) {
				return errors.New("the manager needs to get, list and watch namespaces and rolloutpolicies." +
					v1alpha1.GroupVersion.Group + " in the whole cluster; " +
					"upgrade the chart, or apply this version's deploy/tack.yaml")
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}

// CheckCluster returns an error, with advice, unless the API server is
// reachable and serves the given resources of Tack's group.
func CheckCluster(ctx context.Context, config *rest.Config, resources ...string) error {
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("the connection's settings cannot be used: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	for deadline := time.Now().Add(establishTimeout); ; time.Sleep(100 * time.Millisecond) {
		var served metav1.APIResourceList
		err := clientset.RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String()).Do(ctx).Into(&served)
		switch {
		case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
			return fmt.Errorf("the API server at %s refuses these credentials; check --kubeconfig and --context: %w",
				config.Host, err)
		case err != nil && !apierrors.IsNotFound(err):
			return fmt.Errorf("cannot reach the API server at %s; "+
				"check that it runs, and --kubeconfig and --context: %w", config.Host, err)
		}
		var missing []string
		for _, resource := range resources {
			hasName := func(r metav1.APIResource) bool { return r.Name == resource }
			if !slices.ContainsFunc(served.APIResources, hasName) {
				missing = append(missing, resource+"."+v1alpha1.GroupVersion.Group)
			}
		}
		if len(missing) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the cluster at %s lacks Tack's CRDs (%s); "+
				"install them with: tack crds | kubectl apply --server-side -f -",
				config.Host, strings.Join(missing, ", "))
		}
	}
}
