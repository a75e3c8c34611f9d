package agent

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// minStopSeconds is what a container gets to exit even if its hook used up the
	// grace period, as from the kubelet.
	minStopSeconds = 2
	// maxSeconds keeps a pod's periods from overflowing a Duration.
	maxSeconds = math.MaxInt32
	// maxRedirects is the kubelet's limit.
	maxRedirects = 10
)

// stopTimeout returns the seconds that are left of a grace period after a hook.
func stopTimeout(graceSeconds int64, hook time.Duration) int64 {
	return max(minStopSeconds, graceSeconds-int64(hook/time.Second))
}

// hookClient uses no proxy, so that a hook reaches only the host in the pod's spec.
var hookClient = &http.Client{
	Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // As the kubelet: no certificate names a pod's IP.
	},
	CheckRedirect: stayOnHost,
}

// stayOnHost follows the redirects that the kubelet would. One to another host ends
// the hook, and is no failure.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	switch {
	case next.URL.Hostname() != earlier[0].URL.Hostname():
		return http.ErrUseLastResponse
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("it was redirected %d times", maxRedirects)
	}
	return nil
}

// preStop runs a container's hook, if it has one, for at most the grace period.
func (r *containerRuntime) preStop(ctx context.Context, pod *corev1.Pod, c *corev1.Container, id string, graceSeconds int64) (err error) {
	if c.Lifecycle == nil || c.Lifecycle.PreStop == nil || graceSeconds <= 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(graceSeconds)*time.Second)
	defer cancel()
	switch hook := c.Lifecycle.PreStop; {
	case hook.Exec != nil:
		err = r.exec(ctx, id, hook.Exec.Command, graceSeconds)
	case hook.HTTPGet != nil:
		err = httpGet(ctx, pod, c, hook.HTTPGet)
	case hook.TCPSocket != nil:
		err = dial(ctx, pod, c, hook.TCPSocket)
	case hook.Sleep != nil:
		// The grace period may cut it short, which is no failure.
		select {
		case <-time.After(time.Duration(min(hook.Sleep.Seconds, maxSeconds)) * time.Second):
		case <-ctx.Done():
		}
	}
	if deadline, _ := ctx.Deadline(); err != nil && !time.Now().Before(deadline) {
		return fmt.Errorf("it did not end within the grace period of %d s", graceSeconds)
	}
	return err
}

func httpGet(ctx context.Context, pod *corev1.Pod, c *corev1.Container, action *corev1.HTTPGetAction) error {
	host, err := address(pod, c, action.Host, action.Port)
	if err != nil {
		return err
	}
	target, err := url.Parse(action.Path)
	if err != nil {
		target = &url.URL{Path: action.Path}
	}
	target.Scheme, target.Host = strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP))), host
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	for _, header := range action.HTTPHeaders {
		get.Header.Add(header.Name, header.Value)
	}
	get.Host = get.Header.Get("Host")
	response, err := hookClient.Do(get)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The URL may hold a token.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}

func dial(ctx context.Context, pod *corev1.Pod, c *corev1.Container, action *corev1.TCPSocketAction) error {
	host, err := address(pod, c, action.Host, action.Port)
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", host)
	if err != nil {
		return err
	}
	return conn.Close()
}

// address resolves a hook's host, by default the pod's IP, and its port.
func address(pod *corev1.Pod, c *corev1.Container, host string, port intstr.IntOrString) (string, error) {
	if host = cmp.Or(host, pod.Status.PodIP); host == "" {
		return "", errors.New("the pod has no IP")
	}
	number := port.IntValue()
	for _, declared := range c.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			number = int(declared.ContainerPort)
		}
	}
	if number <= 0 {
		return "", fmt.Errorf("the container has no port %q", port.String())
	}
	return net.JoinHostPort(host, strconv.Itoa(number)), nil
}
