//go:build linux && realnode

package databases_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const replicas = 3

// volume is the only one that its claim can bind. It has no node affinity, like a network disk.
const volume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s-%[2]s}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: %[1]s, name: data-%[2]s}
  hostPath: {path: %[3]q}
`

// fixture is one database's namespace.
type fixture struct {
	*e2e.Namespace

	// name is that of the StatefulSet and of the RolloutGroup.
	name string
	dir  string
}

func newFixture(tb testing.TB, name string) *fixture {
	tb.Helper()
	f := &fixture{Namespace: rig.Namespace(tb), name: name}
	f.dir = filepath.Join(node.Dir(), f.NS)
	f.Must(os.Mkdir(f.dir, 0o700))
	tb.Cleanup(func() {
		if tb.Failed() {
			f.describe()
		}
		// Leave the processors to the next test. The members need no orderly end.
		ctx := context.WithoutCancel(tb.Context())
		f.Must(f.API.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.NS}}))
		f.Must(f.API.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(f.NS), client.GracePeriodSeconds(1)))
	})
	return f
}

// member returns the name of the pod with that ordinal.
func (f *fixture) member(ordinal int) string { return fmt.Sprintf("%s-%d", f.name, ordinal) }

// apply creates the objects of an example, and volumes for its claims. It changes nothing but the
// images, as localize says. The variables are added to the containers of the StatefulSet.
func (f *fixture) apply(example string, env ...corev1.EnvVar) {
	f.Helper()
	for i := range replicas {
		dir := filepath.Join(f.dir, f.member(i))
		f.Must(os.Mkdir(dir, 0o700))
		f.Must(os.Chown(dir, databaseUser, databaseUser)) // The kubelet applies no fsGroup to a hostPath.
		f.Create(fmt.Sprintf(volume, f.NS, f.member(i), dir))
	}
	for _, file := range []string{"database.yaml", "rollout.yaml"} {
		manifest, err := os.ReadFile(filepath.Join(examples, example, file))
		f.Must(err)
		objects, err := shipped.Objects(string(manifest))
		f.Must(err)
		for _, o := range objects {
			o.SetNamespace(f.NS)
			switch o.GetKind() {
			case "StatefulSet":
				f.localizeAt(o.Object, env, "spec", "template", "spec")
			case "Plugin":
				f.localizePlugin(o)
			}
		}
		f.Must(shipped.Create(f.Context(), node.Cluster, objects))
	}
}

func (f *fixture) localizePlugin(plugin *unstructured.Unstructured) {
	actions, _, err := unstructured.NestedSlice(plugin.Object, "spec", "actions")
	f.Must(err)
	for _, action := range actions {
		if fields, _ := action.(map[string]any); fields["job"] != nil {
			f.localizeAt(fields, nil, "job", "spec")
		}
	}
	f.Must(unstructured.SetNestedSlice(plugin.Object, actions, "spec", "actions"))
}

// localizeAt calls localize on the pod spec at a path.
func (f *fixture) localizeAt(object map[string]any, env []corev1.EnvVar, path ...string) {
	fields, _, err := unstructured.NestedMap(object, path...)
	f.Must(err)
	var spec corev1.PodSpec
	f.Must(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &spec, true))
	f.localize(&spec, env)
	fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	f.Must(err)
	f.Must(unstructured.SetNestedMap(object, fields, path...))
}

// databaseUser is the ID of the user and the group that the examples run as.
const databaseUser = 999

// localize replaces a pod's images with busybox, and mounts the machine's programs and libraries over
// that. These are the Debian packages that the examples' Dockerfiles install, and mounting them saves
// packing and unpacking hundreds of megabytes on each node.
func (f *fixture) localize(spec *corev1.PodSpec, env []corev1.EnvVar) {
	passwd := filepath.Join(node.Dir(), "passwd")
	// The pods' user has to read it.
	f.Must(os.WriteFile(passwd, fmt.Appendf(nil, "postgres:x:%d:%[1]d::/tmp:/bin/sh\n", databaseUser), 0o644))
	var mounts []corev1.VolumeMount
	for i, mount := range []struct{ from, to string }{
		{"/usr", "/usr"}, {"/lib", "/lib"}, {"/lib64", "/lib64"}, {passwd, "/etc/passwd"},
		{programs.etcdDir, "/opt/etcd"}, {programs.prometheus, "/opt/prometheus"},
	} {
		// Not every architecture has /lib64.
		if _, err := os.Stat(mount.from); err != nil {
			continue
		}
		name := fmt.Sprint("machine-", i)
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: mount.to, ReadOnly: true})
		spec.Volumes = append(spec.Volumes, corev1.Volume{
			Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: mount.from}},
		})
	}
	path := corev1.EnvVar{Name: "PATH", Value: "/opt/etcd:" + programs.postgresDir + ":/usr/bin:/bin"}
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.Image = node.Registry.Reference("base:v1")
		c.Env = append(append(c.Env, path), env...)
		c.VolumeMounts = append(c.VolumeMounts, mounts...)
	}
}

func (f *fixture) pod(ctx context.Context, name string) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, f.API.Get(ctx, f.Key(name), pod)
}

// address returns the IP address of a pod.
func (f *fixture) address(ctx context.Context, name string) (string, error) {
	pod, err := f.pod(ctx, name)
	if err == nil && pod.Status.PodIP == "" {
		err = fmt.Errorf("pod %s has no address yet", name)
	}
	return pod.Status.PodIP, err
}

func (f *fixture) group() *v1alpha1.RolloutGroup {
	f.Helper()
	group := &v1alpha1.RolloutGroup{}
	f.Must(f.API.Get(f.Context(), f.Key(f.name), group))
	return group
}

// run runs a program, and returns all its output.
func (f *fixture) run(program string, args ...string) (string, error) {
	// It also serves clean-up, when the test's context has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.Context()), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"KUBECONFIG=" + node.Kubeconfig, "HOME=" + node.Dir()}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func (f *fixture) kubectl(args ...string) (string, error) {
	program, err := node.Kubectl(context.WithoutCancel(f.Context()))
	if err != nil {
		return "", err
	}
	return f.run(program, append([]string{"--namespace=" + f.NS}, args...)...)
}

// mustSucceed fails the test if a program has failed, and returns its output.
func (f *fixture) mustSucceed(output string, err error) string {
	f.Helper()
	f.Must(err)
	return output
}

// describe shows what it can of a failure, as the node's files will soon be gone.
func (f *fixture) describe() {
	f.Log(f.kubectl("get", "pods,jobs,poddisruptionbudgets", "--output=wide"))
	f.Log(f.kubectl("events"))
	f.Log(f.kubectl("get", "rolloutgroups", "--output=yaml"))
	f.Log(f.kubectl("logs", "--selector="+v1alpha1.LabelAction, "--prefix"))
	f.Log(f.kubectl("logs", "--selector=app", "--prefix", "--tail=25"))
	f.Log(f.run("tail", "--lines=20", filepath.Join(node.Dir(), "manager.log")))
}
