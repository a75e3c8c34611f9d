package testcluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// The versions that are installed when a program is missing.
const (
	kubernetesVersion = "1.34.3"
	etcdCondaVersion  = "3.4.16" // The newest that conda-forge has.
	etcdVersion       = "3.6.5"
	prometheusVersion = "2.34.0"
)

// VersionVariable names the environment variable that chooses another version of
// Kubernetes, such as 1.32.3. Programs that the machine has are then ignored.
const VersionVariable = "TACK_KUBERNETES"

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// installer finds programs, and installs the missing ones into a cache that all
// of a user's checkouts and test processes share.
type installer struct {
	cache    string
	releases releases
	progress io.Writer
	// chosen is the version of Kubernetes that was asked for, if any.
	chosen string
}

func (i *installer) version() string { return cmp.Or(i.chosen, kubernetesVersion) }

func newInstaller(progress io.Writer) (*installer, error) {
	if progress == nil {
		progress = os.Stderr
	}
	cache := os.Getenv("TACK_CACHE")
	if cache == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("find a cache for the test cluster's programs: %w; set TACK_CACHE to a folder", err)
		}
		cache = filepath.Join(userCache, "tack")
	}
	chosen := os.Getenv(VersionVariable)
	if chosen != "" && !versionPattern.MatchString(chosen) {
		return nil, fmt.Errorf("%s is %q, but must be a whole version such as %s",
			VersionVariable, chosen, kubernetesVersion)
	}
	cache, err := filepath.Abs(cache)
	return &installer{cache: cache, releases: officialReleases, progress: progress, chosen: chosen}, err
}

// Install fetches the programs that Start, StartPrometheus and Cosign would, so that the
// minutes it can take are not charged to a test. Progress is as in Options.
func Install(ctx context.Context, progress io.Writer) error {
	i, err := newInstaller(progress)
	if err == nil {
		_, err = i.programs(ctx, false)
	}
	if err != nil {
		return err
	}
	// A cluster runs without Prometheus, and the tests that need Prometheus fail with the cause.
	if _, err := i.fromPrometheus(ctx, prometheus); err != nil && ctx.Err() == nil {
		fmt.Fprintln(i.progress, err)
	}
	for _, version := range []string{Cosign2, Cosign3} { // The same goes for cosign.
		if _, err := i.cosign(ctx, version); err != nil && ctx.Err() == nil {
			fmt.Fprintln(i.progress, err)
		}
	}
	return ctx.Err()
}

// Kubectl returns the path of kubectl for a test that needs no cluster, and
// installs it if there is none.
func Kubectl(ctx context.Context) (string, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return "", err
	}
	paths, err := i.find(ctx, kubectl)
	return paths[kubectl], err
}

// programs returns the paths of what a cluster runs, by name.
func (i *installer) programs(ctx context.Context, apiOnly bool) (map[string]string, error) {
	if apiOnly {
		return i.findGroups(ctx, []string{etcd}, []string{apiServer})
	}
	paths, err := i.findGroups(ctx, []string{etcd}, []string{apiServer, controllerManager, scheduler})
	if err == nil {
		paths[kwok], err = i.buildTool(ctx, kwok)
	}
	return paths, err
}

// findGroups calls find for each group of programs, and merges the paths.
func (i *installer) findGroups(ctx context.Context, groups ...[]string) (map[string]string, error) {
	paths := map[string]string{}
	for _, names := range groups {
		found, err := i.find(ctx, names...)
		if err != nil {
			return nil, err
		}
		maps.Copy(paths, found)
	}
	return paths, nil
}

// find returns the paths of some programs. If one is missing, it installs them
// all, so that their versions match.
func (i *installer) find(ctx context.Context, names ...string) (map[string]string, error) {
	if paths, ok := lookUp(names); ok && i.chosen == "" {
		return paths, nil
	}
	conda := filepath.Join(i.cache, "conda-kubernetes-"+i.version()+"-etcd-"+etcdCondaVersion)
	paths := map[string]string{}
	downloaded := true
	for _, name := range names {
		paths[name] = filepath.Join(conda, "bin", name)
		downloaded = downloaded && isComplete(i.releaseDir(name))
	}
	// A machine that has had to download does not try conda again on every run.
	var condaErr error
	if isComplete(conda) || !downloaded {
		condaErr = i.installWithConda(ctx, conda, "Kubernetes "+i.version()+" and etcd",
			"kubernetes-server="+i.version(), "kubernetes-client="+i.version(), "etcd="+etcdCondaVersion)
		if condaErr == nil {
			return paths, nil
		}
	}
	for _, name := range names {
		var err error
		paths[name], err = i.download(ctx, name)
		if err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf(`cannot find or install %s.
Install micromamba or conda, or put etcd and Kubernetes %s's kube-apiserver,
kube-controller-manager, kube-scheduler and kubectl on PATH or in the folder that KUBEBUILDER_ASSETS names.
  conda-forge: %w
  official release: %w`, strings.Join(names, ", "), i.version(), condaErr, err)
		}
	}
	return paths, nil
}

// lookUp searches KUBEBUILDER_ASSETS and then PATH.
func lookUp(names []string) (map[string]string, bool) {
	paths := map[string]string{}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
			if asset, assetErr := exec.LookPath(assets + string(filepath.Separator) + name); assetErr == nil {
				path, err = asset, nil
			}
		}
		if err != nil {
			return nil, false
		}
		paths[name] = path
	}
	return paths, true
}

func (i *installer) installWithConda(ctx context.Context, prefix, what string, packages ...string) error {
	if isComplete(prefix) {
		return nil
	}
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		program, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		return i.once(ctx, prefix, "Installing "+what+" with "+name, func() error {
			args := append([]string{
				"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge",
			}, packages...)
			return runToEnd(ctx, command{name: name, program: program, args: args})
		})
	}
	return errors.New("none of micromamba, mamba and conda is on PATH")
}

func (i *installer) download(ctx context.Context, name string) (string, error) {
	dir := i.releaseDir(name)
	path := filepath.Join(dir, name)
	return path, i.once(ctx, dir, "Downloading "+name, func() error {
		return i.releases.fetch(ctx, i.version(), name, path)
	})
}

func (i *installer) releaseDir(name string) string {
	version := i.version()
	if name == etcd {
		version = etcdVersion
	}
	return filepath.Join(i.cache, name+"-"+version)
}

// buildTool builds a program from the module that pins it, tools/NAME. It never takes the program
// from PATH: kwok's stages are written for one version, and a pinned etcd is asked for by its version.
func (i *installer) buildTool(ctx context.Context, name string) (string, error) {
	module, goMod, err := findToolModule(name)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(i.cache, fmt.Sprintf("%s-%.6x", name, sha256.Sum256(goMod)))
	path := filepath.Join(dir, name)
	return path, i.once(ctx, dir, "Building "+name, func() error {
		return runToEnd(ctx, command{
			name: "go", program: "go", dir: module, env: []string{"GOWORK=off"},
			args: []string{"build", "-o", path, "tool"},
		})
	})
}

// findToolModule looks above this source file and, for a program built with
// -trimpath or moved since, above the working directory.
func findToolModule(name string) (dir string, goMod []byte, err error) {
	_, source, _, _ := runtime.Caller(0)
	workDir, err := os.Getwd()
	if err != nil {
		return "", nil, err
	}
	for _, root := range []string{source, workDir} {
		for ; root != filepath.Dir(root); root = filepath.Dir(root) {
			dir = filepath.Join(root, "tools", name)
			if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
				return dir, goMod, nil
			}
		}
	}
	return "", nil, fmt.Errorf("cannot find tools/%s/go.mod to build %[1]s from: run this inside a checkout of Tack",
		name)
}
