package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"tack.dev/tack/host/internal/kinds"
)

// maxUsersShown is how many users a row of the table names.
const maxUsersShown = 3

// pluginUser is an object that lists a plugin.
type pluginUser struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (u pluginUser) String() string {
	kind := strings.ToLower(u.Kind)
	if i := slices.IndexFunc(kinds.All, func(k *kinds.Kind) bool { return k.Kind == u.Kind }); i >= 0 {
		kind = kinds.All[i].ShortName
	}
	return strings.TrimPrefix(u.Namespace+"/"+kind+"/"+u.Name, "/")
}

// pluginUsers are the users in the whole cluster.
type pluginUsers struct {
	byPlugin map[string][]pluginUser
	// hidden names the resources that may not be listed, whose users are therefore missing.
	hidden []string
}

func findPluginUsers(ctx context.Context, client dynamic.Interface) (pluginUsers, error) {
	found := pluginUsers{byPlugin: map[string][]pluginUser{}, hidden: []string{}}
	for _, empty := range kinds.PluginUsers(kinds.All) {
		kind := empty.GetObjectKind().GroupVersionKind()
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.Resource(resource).List(ctx, options)
		})
		switch err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			object := item.(*unstructured.Unstructured)
			for _, name := range kinds.PluginNames(object) {
				user := pluginUser{kind.Kind, object.GetNamespace(), object.GetName()}
				found.byPlugin[name] = append(found.byPlugin[name], user)
			}
			return nil
		}); {
		case apierrors.IsForbidden(err):
			found.hidden = append(found.hidden, resource.GroupResource().String())
		case err != nil && !apierrors.IsNotFound(err): // A kind without its CRD has no objects.
			return found, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
	}
	for _, users := range found.byPlugin {
		slices.SortFunc(users, func(a, b pluginUser) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.String(), b.String()))
		})
	}
	return found, nil
}

// summary names the first few users of a plugin. It never says that there are none unless it is sure.
func (f pluginUsers) summary(plugin string) string {
	users := f.byPlugin[plugin]
	var words []string
	for _, user := range users[:min(len(users), maxUsersShown)] {
		words = append(words, user.String())
	}
	if more := len(users) - len(words); more > 0 {
		words = append(words, fmt.Sprintf("%d more", more))
	}
	if len(f.hidden) > 0 {
		words = append(words, "?")
	}
	return listOf(words)
}
