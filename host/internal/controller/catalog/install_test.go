package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// wantChunks checks that the namespace holds just these ConfigMaps, each owned
// by the Plugin that it was made for.
func (f *fixture) wantChunks(installations ...*Installation) {
	f.t.Helper()
	var want, got []string
	for _, in := range installations {
		plugin, err := in.Plugin(f.t.Context())
		must(f.t, err)
		for _, name := range in.ConfigMaps {
			want = append(want, name+" "+string(plugin.UID))
		}
	}
	var list corev1.ConfigMapList
	must(f.t, api.List(f.t.Context(), &list, client.InNamespace(f.namespace)))
	for _, configMap := range list.Items {
		for _, owner := range configMap.OwnerReferences {
			configMap.Name += " " + string(owner.UID)
		}
		got = append(got, configMap.Name)
	}
	slices.Sort(want)
	if !slices.Equal(got, want) {
		f.t.Errorf("the ConfigMaps and their owners are %q, want %q", got, want)
	}
}

func TestInstallKeepsOnlyTheChunksThatSpecOrStatusNames(t *testing.T) {
	f := newFixture(t)
	f.start()
	twin := f.install(strings.Repeat("long.", 50)+"end", module("one"))
	f.install("p", module("one"))
	two := f.install("p", module("two"))
	f.wantChunks(twin, two)

	for _, wasm := range [][]byte{[]byte("not a module"), hookless} {
		bad := f.apply("p", wasm)
		wantError(t, bad.Await(t.Context(), patience), v1alpha1.ReasonModuleInvalid)
		must(t, bad.Prune(t.Context()))
		f.wantChunks(twin, two, bad)
	}
}

func TestInstallKeepsAPluginsOtherFields(t *testing.T) {
	f := newFixture(t)
	must(t, api.Create(t.Context(), &v1alpha1.Plugin{
		ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{"team": "shop"}},
		Spec: v1alpha1.PluginSpec{
			Source: v1alpha1.PluginSource{Bundled: "zones"},
			Limits: v1alpha1.PluginLimits{Timeout: &metav1.Duration{Duration: 2 * time.Second}},
		},
	}))
	plugin, err := f.apply("p", module("")).Plugin(t.Context())
	must(t, err)
	if plugin.Labels["team"] != "shop" || plugin.Spec.Limits.Timeout == nil || plugin.Spec.Source.Bundled != "" {
		t.Errorf("the Plugin is %+v", plugin)
	}
}

// interrupted lets a number of writes through, and fails the rest.
type interrupted struct {
	client.Client

	writes int
}

var errInterrupted = errors.New("interrupted")

func (c *interrupted) write(do func() error) error {
	if c.writes--; c.writes < 0 {
		return errInterrupted
	}
	return do()
}

func (c *interrupted) Create(ctx context.Context, o client.Object, options ...client.CreateOption) error {
	return c.write(func() error { return c.Client.Create(ctx, o, options...) })
}

func (c *interrupted) Update(ctx context.Context, o client.Object, options ...client.UpdateOption) error {
	return c.write(func() error { return c.Client.Update(ctx, o, options...) })
}

func (c *interrupted) Patch(
	ctx context.Context, o client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	return c.write(func() error { return c.Client.Patch(ctx, o, patch, options...) })
}

func TestInstallCanBeInterruptedAtAnyWriteAndRepeated(t *testing.T) {
	wasm := module("")
	for writes, finished := 0, false; !finished; writes++ {
		f := newFixture(t)
		_, err := NewInstallation(&interrupted{api, writes}, f.namespace, "p", wasm).Apply(t.Context())
		if finished = err == nil; !finished && !errors.Is(err, errInterrupted) {
			t.Fatal(err)
		}
		f.wantChunks(f.apply("p", wasm))

		if changed, err := NewInstallation(&interrupted{api, 0}, f.namespace, "p", wasm).Apply(t.Context()); changed ||
			err != nil {
			t.Errorf("a finished installation wrote again: changed %t, error %v", changed, err)
		}
		must(t, api.Delete(t.Context(), named("p")))
	}
}

func TestInstallTakesOverTheChunksOfADeletedPlugin(t *testing.T) {
	f := newFixture(t)
	f.apply("p", module(""))
	must(t, api.Delete(t.Context(), named("p")))
	f.wantChunks(f.apply("p", module("")))
}

func TestAwaitSaysWhyItGaveUp(t *testing.T) {
	f := newFixture(t)
	one := f.apply("p", module("one"))
	wantError(t, one.Await(t.Context(), time.Millisecond), "none seems to run")

	two := f.apply("p", module("two"))
	wantError(t, one.Await(t.Context(), patience), "someone installed module "+ShortDigest(two.Digest))
	must(t, two.Prune(t.Context()))
	f.wantChunks(one, two)

	elsewhere := newFixture(t)
	elsewhere.start()
	f.awaitReady("p", v1alpha1.ReasonSourceNotFound)
	wantError(t, two.Await(t.Context(), time.Millisecond), "--system-namespace="+elsewhere.namespace)
}

func TestAwaitPutsBackAChunkThatWasTaken(t *testing.T) {
	f := newFixture(t)
	in := f.apply("p", module(""))
	must(t, api.Delete(t.Context(), f.configMap(in.ConfigMaps[0], nil)))
	f.start()
	must(t, in.Await(t.Context(), patience))
}
