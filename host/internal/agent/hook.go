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
	// minStopSeconds is how long a container gets to exit even if its preStop hook used up the grace period.
	// The kubelet allows the same.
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
		//nolint:gosec // Like the kubelet, the agent cannot verify a certificate, because none names a pod's IP.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	},
	CheckRedirect: stayOnHost,
}

// stayOnHost follows the same redirects as the kubelet. A redirect to another host ends the hook
// successfully.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	switch {
	case next.URL.Hostname() != earlier[0].URL.Hostname():
		return http.ErrUseLastResponse
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("it was redirected %d times", maxRedirects)
	}
	return nil
}

// preStop runs a container's preStop hook, if it has one, for at most the grace period.
func (r *containerRuntime) preStop(
	ctx context.Context, pod *corev1.Pod, c *corev1.Container, id string, graceSeconds int64,
) (err error) {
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
		// The grace period may end the sleep early, which is not a failure.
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
	if err != nil {
		return errors.Unwrap(err) // The wrapping *url.Error quotes the URL, which may contain a token.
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
	host = cmp.Or(host, pod.Status.PodIP)
	if host == "" {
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
