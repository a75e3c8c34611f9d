package testcluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// This file installs programs that tests run in the pods of a real node.

// InstallPrometheus returns the path of Prometheus's server, and installs it if there is none.
func InstallPrometheus(ctx context.Context) (string, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return "", err
	}
	return i.fromPrometheus(ctx, prometheus)
}

// InstallEtcd returns a folder with Debian's etcd and etcdctl. It unpacks them into the cache, because
// an installed package would start a server at every boot and replace the test cluster's etcd.
func InstallEtcd(ctx context.Context) (string, error) {
	i, err := newInstaller(nil)
	if err != nil {
		return "", err
	}
	root := filepath.Join(i.cache, "debian-etcd")
	if err := i.once(ctx, root, "Unpacking the packages of etcd", func() error {
		return unpackDebian(ctx, root, "etcd-server", "etcd-client")
	}); err != nil {
		return "", fmt.Errorf("unpack etcd, which takes Debian or Ubuntu: %w", err)
	}
	return filepath.Join(root, "usr", "bin"), nil
}
