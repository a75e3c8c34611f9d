package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const prometheus = "prometheus"

// Prometheus is a real Prometheus server on loopback. It needs no cluster, and
// like one it cannot outlive this process.
type Prometheus struct {
	// URL is where it listens.
	URL string

	group *group
	port  *port
}

// StartPrometheus returns a server that is ready for queries, and scrapes
// /metrics of each HOST:PORT in targets five times a second.
func StartPrometheus(ctx context.Context, targets ...string) (*Prometheus, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return nil, err
	}
	program, err := i.fromPrometheus(ctx, prometheus)
	if err != nil {
		return nil, err
	}
	p := &Prometheus{}
	p.port, err = reservePort(ctx)
	if err != nil {
		return nil, err
	}
	p.group, err = newGroup()
	if err != nil {
		return nil, errors.Join(err, p.port.release())
	}
	p.URL = "http://" + p.port.address
	if err := p.start(ctx, program, targets); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

func (p *Prometheus) start(ctx context.Context, program string, targets []string) error {
	config := []byte("global: {scrape_interval: 200ms}\nscrape_configs:\n")
	for i, target := range targets {
		config = fmt.Appendf(config, "- {job_name: job%d, static_configs: [{targets: [%q]}]}\n", i, target)
	}
	file := filepath.Join(p.group.dir, "prometheus.yaml")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		return err
	}
	process, err := p.group.run(command{
		name: prometheus, program: program, dir: p.group.dir, env: []string{},
		args: []string{
			"--config.file=" + file,
			"--storage.tsdb.path=" + filepath.Join(p.group.dir, "data"),
			"--web.listen-address=" + p.port.address,
		},
	})
	if err != nil {
		return err
	}
	for get(ctx, p.URL+"/-/ready", func(io.Reader) error { return nil }) != nil {
		select {
		case <-process.Done():
			return process.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Stop ends the server and removes its data.
func (p *Prometheus) Stop() error {
	return errors.Join(p.group.close(), p.port.release())
}

// Promtool returns the path of Prometheus's checker of rules, installing it if
// need be.
func Promtool(ctx context.Context) (string, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return "", err
	}
	return i.fromPrometheus(ctx, "promtool")
}

// fromPrometheus returns the path of one of Prometheus's programs: from PATH, from
// Debian's package, or from conda-forge's, which lacks promtool.
func (i *installer) fromPrometheus(ctx context.Context, name string) (string, error) {
	if paths, ok := lookUp([]string{name}); ok {
		return paths[name], nil
	}
	root := filepath.Join(i.cache, "debian-prometheus")
	err := i.once(ctx, root, "Unpacking the package of Prometheus", func() error {
		return unpackDebian(ctx, root, prometheus, "promtool")
	})
	if err == nil {
		return filepath.Join(root, "usr", "bin", name), nil
	}
	if name == prometheus {
		prefix := filepath.Join(i.cache, "conda-prometheus-"+prometheusVersion)
		failure := i.installWithConda(ctx, prefix, "Prometheus "+prometheusVersion, prometheus+"="+prometheusVersion)
		if failure == nil {
			return filepath.Join(prefix, "bin", name), nil
		}
		err = errors.Join(err, failure)
	}
	return "", fmt.Errorf("cannot find or install %s; install Prometheus and put it on PATH: %w", name, err)
}

// unpackDebian puts programs into root/usr/bin from the packages of the same names.
// It keeps apt's lists to itself, so it needs no root. A program that is there
// already, as some releases pack them together, needs no package.
func unpackDebian(ctx context.Context, root string, names ...string) error {
	work := filepath.Join(root, "apt")
	if err := os.MkdirAll(filepath.Join(work, "lists", "partial"), 0o750); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // It only wastes room.
	run := func(program string, args ...string) error {
		return runToEnd(ctx, command{name: program, program: program, dir: work, args: args})
	}
	apt := func(args ...string) error {
		return run("apt-get", append(args, "-qq",
			"-o", "Dir::State::Lists="+filepath.Join(work, "lists"), "-o", "Dir::Cache="+work)...)
	}
	if err := apt("update"); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(root, "usr", "bin", name)); err == nil {
			continue
		}
		if err := apt("download", name); err != nil {
			return err
		}
		files, _ := filepath.Glob(filepath.Join(work, name+"_*.deb"))
		if err := run("dpkg-deb", slices.Concat([]string{"--extract"}, files, []string{root})...); err != nil {
			return err
		}
	}
	return nil
}
