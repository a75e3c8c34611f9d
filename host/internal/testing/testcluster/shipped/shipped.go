// Package shipped gives a manager or an agent on a test cluster the rights that
// the chart gives it, and no others.
//
// A right that is missing goes in deploy/chart/templates: a controller's in
// _controllers.tpl, the rest of the manager's in manager-rbac.yaml, the agent's in
// agent.yaml. Then run "go generate ./deploy", and update docs/security.md.
package shipped

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	// Namespace is the one that the plain manifests install into.
	Namespace = "tack-system"

	agentAccount   = "tack-agent"
	controllerRole = "tack-controller-"
)

// Manager returns a new user with the rights of a manager in that system
// namespace, which it creates if need be. The user has the roles of the named
// controllers, or of all if none is named.
func Manager(
	ctx context.Context, cluster *testcluster.Cluster, namespace string, controllers ...string,
) (*testcluster.User, error) {
	// A unique name tells this manager's writes from those of other managers.
	user, err := cluster.User("tack-manager-" + strings.ToLower(rand.Text()[:8]))
	if err != nil {
		return nil, err
	}
	objects, err := Objects(strings.ReplaceAll(deploy.Manager, Namespace, namespace),
		"Namespace", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding")
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		name, ok := strings.CutPrefix(o.GetName(), controllerRole)
		return ok && len(controllers) > 0 && !slices.Contains(controllers, name)
	})
	for _, o := range objects {
		if _, ok := o.Object["subjects"]; ok {
			o.SetName(o.GetName() + ":" + user.Name)
			o.Object["subjects"] = []any{map[string]any{"kind": rbacv1.UserKind, "name": user.Name}}
		}
	}
	return user, grant(ctx, cluster, user, objects)
}

// Agent returns the agents' service account, under their admission policy, with a
// token that names a node as a pod's token does. The Node must exist.
func Agent(ctx context.Context, cluster *testcluster.Cluster, node string) (*testcluster.User, error) {
	namespace, err := Objects(deploy.Manager, "Namespace")
	if err == nil {
		err = Create(ctx, cluster, namespace)
	}
	if err != nil {
		return nil, err
	}
	user, err := cluster.ServiceAccountOnNode(ctx, Namespace, agentAccount, node)
	if err != nil {
		return nil, err
	}
	objects, err := Objects(deploy.Agent,
		"ClusterRole", "ClusterRoleBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	if err != nil {
		return nil, err
	}
	return user, grant(ctx, cluster, user, objects)
}

// AdmissionPolicies installs the admission policies that come with the manager. They take a moment to come into force.
func AdmissionPolicies(ctx context.Context, cluster *testcluster.Cluster) error {
	objects, err := Objects(deploy.Manager, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	if err != nil {
		return err
	}
	return Create(ctx, cluster, objects)
}

// Objects returns those of a manifest's objects that are of the given kinds, or
// all of them if no kind is given.
func Objects(manifest string, kinds ...string) (objects []*unstructured.Unstructured, _ error) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		o := &unstructured.Unstructured{}
		switch err := decoder.Decode(&o.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("read a manifest: %w", err)
		case o.Object != nil && (len(kinds) == 0 || slices.Contains(kinds, o.GetKind())):
			objects = append(objects, o)
		}
	}
}

// Create creates those of the objects that do not exist, refusing unknown fields.
func Create(ctx context.Context, cluster *testcluster.Cluster, objects []*unstructured.Unstructured) error {
	api, err := client.New(cluster.Config, client.Options{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := client.IgnoreAlreadyExists(api.Create(ctx, o.DeepCopy())); err != nil {
			return fmt.Errorf("create %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}

// grant creates the objects and waits until the authorizer, which works from a
// cache, lets the user do what they grant.
func grant(
	ctx context.Context, cluster *testcluster.Cluster, user *testcluster.User, objects []*unstructured.Unstructured,
) error {
	if err := Create(ctx, cluster, objects); err != nil {
		return err
	}
	for _, o := range objects {
		// Users' roles are bound to nobody.
		if _, ok := o.Object["rules"]; !ok || o.GetLabels()["app.kubernetes.io/component"] == "api" {
			continue
		}
		var role rbacv1.Role
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &role); err != nil {
			return err
		}
		rule := role.Rules[0]
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: role.Namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0],
			},
		}}
		if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 3*time.Minute, true,
			func(ctx context.Context) (bool, error) {
				answer, err := cluster.Client.AuthorizationV1().SubjectAccessReviews().
					Create(ctx, review, metav1.CreateOptions{})
				return err == nil && answer.Status.Allowed, err
			}); err != nil {
			return fmt.Errorf("wait for role %s to take effect: %w", role.Name, err)
		}
	}
	return nil
}
