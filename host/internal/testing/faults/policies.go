package faults

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"

	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// mirror is the prefix that a webhook adds to images.
const mirror = "mirror/"

var errDenied = errors.New("denied by a webhook")

// webhook is an administrator's admission webhook for pods.
type webhook struct {
	does   string
	review func(apiserver.Review) error
}

func refusing(does string, refuses func(apiserver.Review) bool) webhook {
	return webhook{does, func(r apiserver.Review) error {
		if !refuses(r) {
			return nil
		}
		return apierrors.NewForbidden(corev1.Resource("pods"), r.Pod.Name, errDenied)
	}}
}

func rewriting(does string, rewrite func(apiserver.Review)) webhook {
	return webhook{does, func(r apiserver.Review) error {
		rewrite(r)
		return nil
	}}
}

func changesImage(r apiserver.Review) bool {
	return r.Old == nil || r.Old.Spec.Containers[0].Image != r.Pod.Spec.Containers[0].Image
}

var webhooks = []webhook{
	refusing("refuses new pods", func(r apiserver.Review) bool { return r.Old == nil }),
	refusing("refuses updates", func(r apiserver.Review) bool { return r.Old != nil }),
	refusing("refuses resizes", func(r apiserver.Review) bool { return r.Subresource == "resize" }),
	refusing("refuses to change images", func(r apiserver.Review) bool { return r.Old != nil && changesImage(r) }),
	refusing("refuses all images but the first", func(r apiserver.Review) bool {
		return changesImage(r) && !strings.HasSuffix(r.Pod.Spec.Containers[0].Image, ":"+working+"0")
	}),
	rewriting("points images at a mirror", func(r apiserver.Review) {
		if c := &r.Pod.Spec.Containers[0]; changesImage(r) {
			c.Image = mirror + strings.TrimPrefix(c.Image, mirror)
		}
	}),
	rewriting("injects a sidecar", func(r apiserver.Review) {
		if r.Old == nil {
			r.Pod.Spec.Containers = append(r.Pod.Spec.Containers,
				corev1.Container{Name: "mesh", Image: "mesh:v1", Resources: requesting("50m")})
		}
	}),
	rewriting("undoes resizes", func(r apiserver.Review) {
		if r.Subresource == "resize" {
			r.Pod.Spec.Containers = slices.Clone(r.Old.Spec.Containers)
		}
	}),
}

// addPolicy adds a quota, a LimitRange or a webhook. It stays until
// liftPolicies is called, after the faults have stopped.
func (r *run) addPolicy() {
	r.checker.disturb()
	metadata := metav1.ObjectMeta{Namespace: namespace, Name: "policy"}
	switch r.IntN(5) {
	case 0, 1:
		var used corev1.ResourceList
		for _, pod := range apiserver.List[*corev1.Pod](r.Store) {
			if pod.Namespace == namespace {
				used = arithmetic.Add(used, apiserver.Usage(pod))
			}
		}
		limited := pick(r.rng, corev1.ResourceRequestsCPU, corev1.ResourceRequestsCPU, corev1.ResourcePods)
		hard := used[limited].DeepCopy()
		if limited == corev1.ResourceRequestsCPU {
			hard.Add(resource.MustParse(pick(r.rng, "0", "0", "150m", "300m", "2")))
		}
		r.journal.note("admin: sets a quota of %s %s", &hard, limited)
		q := &corev1.ResourceQuota{ObjectMeta: metadata}
		q.Spec.Hard = corev1.ResourceList{limited: hard}
		r.Store.Add(simulation.User, q)
	case 2:
		cpu := requesting(pick(r.rng, "250m", "1")).Requests
		item := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Max: cpu}
		if r.oneIn(2) {
			item.Default = cpu
		}
		r.journal.note("admin: sets a limit range of %s, with the defaults %t", cpu.Cpu(), item.Default != nil)
		limits := &corev1.LimitRange{ObjectMeta: metadata}
		limits.Spec.Limits = []corev1.LimitRangeItem{item}
		r.Store.Add(simulation.User, limits)
	default:
		hook := pick(r.rng, webhooks...)
		r.journal.note("admin: installs a webhook that %s", hook.does)
		r.SetWebhook(hook.review)
	}
}

func (r *run) liftPolicies() {
	if !r.Store.HasPolicies() {
		return
	}
	r.journal.note("admin: lifts every policy")
	r.SetWebhook(nil)
	for _, q := range apiserver.List[*corev1.ResourceQuota](r.Store) {
		r.Store.Delete(simulation.User, q)
	}
	for _, limits := range apiserver.List[*corev1.LimitRange](r.Store) {
		r.Store.Delete(simulation.User, limits)
	}
}
