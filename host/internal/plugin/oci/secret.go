package oci

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
)

// PullSecret returns the credentials in an image pull secret. Unlike Docker's
// own reader it never runs a credential helper that the secret names.
func PullSecret(secret *corev1.Secret) (authn.Keychain, error) {
	var file struct {
		Auths secretKeychain `json:"auths"`
	}
	data, into := secret.Data[corev1.DockerConfigJsonKey], any(&file)
	if data == nil {
		data, into = secret.Data[corev1.DockerConfigKey], &file.Auths
	}
	// The decoder's error could quote a password.
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into) != nil {
		return nil, errors.New("it has no valid " + corev1.DockerConfigJsonKey +
			"; make it with `kubectl create secret docker-registry`")
	}
	return file.Auths, nil
}

// secretKeychain holds credentials by registry, or by a path within one.
type secretKeychain map[string]authn.AuthConfig

// Resolve implements authn.Keychain. The matching entry with the longest path wins. In a tie, a
// host with fewer wildcards wins, and then the longer host.
func (k secretKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	var best []int
	var found authn.Authenticator
	for _, key := range slices.Sorted(maps.Keys(k)) {
		host, folder, _ := strings.Cut(scopeOf(key), "/")
		registry, repository, _ := strings.Cut(target.String()+"/", "/")
		if !hostMatches(host, registry) || !strings.HasPrefix(repository, folder) {
			continue
		}
		rank := []int{len(folder), -strings.Count(host, "*"), len(host)}
		if slices.Compare(rank, best) > 0 {
			best, found = rank, authn.FromConfig(k[key])
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the pull secret has no entry for %s", target.RegistryStr())
	}
	return found, nil
}

// hostMatches reports whether a key's host names a registry. As for the kubelet, a *
// stands for all or part of one label, and the ports must be the same.
func hostMatches(pattern, registry string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == registry
	}
	pattern, patternPort, _ := strings.Cut(pattern, ":")
	registry, port, _ := strings.Cut(registry, ":")
	// A * of path.Match stops at a slash.
	matched, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(registry, ".", "/"))
	return matched && patternPort == port
}

// scopeOf turns a key, which may be a URL of the registry's API, into what the
// names of its repositories start with.
func scopeOf(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
	host, folder, _ := strings.Cut(strings.TrimSuffix(key, "/"), "/")
	if host == "docker.io" {
		host = name.DefaultRegistry
	}
	if folder == "" || folder == "v1" || folder == "v2" {
		return host + "/"
	}
	return host + "/" + folder + "/"
}
