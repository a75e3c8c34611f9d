// Package podclient sends the HTTP requests of signals and actions to a workload's own pods.
//
// Each request has a connection of its own, to an address that Network has checked. The package
// uses no http.Client, so there is no redirect, proxy, cookie, credential or retry to turn off, and
// no idle connection for each of thousands of pods. Errors end up in status, so none of them has
// any text of an answer.
package podclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The limits of an answer.
const (
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 256 << 10
)

var (
	errNotHTTP     = errors.New("the pod's answer broke off or is not plain HTTP")
	errLargeHeader = fmt.Errorf("the pod's answer has more than %d KiB of headers", maxHeaderBytes>>10)
	errLargeBody   = fmt.Errorf("the pod's answer is larger than the limit of %d KiB", maxBodyBytes>>10)
)

// Client sends requests to the pods in a Network. It is safe for concurrent use.
type Client struct {
	network Network
}

// New returns a client for the pods in a network.
func New(network Network) *Client { return &Client{network} }

// request is a request whose variables are not yet expanded.
type request struct {
	pod                *corev1.Pod
	port               intstr.IntOrString
	method, path, body string
	variables          variables
	// key, if set, is sent as Idempotency-Key.
	key string
	// timeout is only quoted in errors. The context holds the deadline.
	timeout time.Duration
}

// answer is a complete answer with a status of 2xx, 4xx or 5xx.
type answer struct {
	status int
	body   []byte
}

// failure returns an error unless the status is 2xx.
func (a answer) failure() error {
	if a.status/100 == 2 {
		return nil
	}
	return fmt.Errorf("the pod answered with status %d", a.status)
}

func (c *Client) send(ctx context.Context, r request) (answer, error) {
	address, err := c.network.address(r.pod, r.port)
	if err != nil {
		return answer{}, err
	}
	message, err := r.build(address)
	if err != nil {
		return answer{}, err
	}
	got, err := exchange(ctx, address, message)
	deadline, _ := ctx.Deadline()
	switch {
	case err != nil && (ctx.Err() != nil || !time.Now().Before(deadline)):
		return answer{}, fmt.Errorf("the pod did not answer in full within %s", r.timeout)
	case err != nil:
		return answer{}, err
	case got.status/100 == 3:
		return answer{}, fmt.Errorf("%w, and Tack follows no redirect", got.failure())
	case got.status < 200 || got.status > 599:
		return answer{}, errNotHTTP
	}
	return got, nil
}

func (r request) build(address netip.AddrPort) (*http.Request, error) {
	target, err := r.variables.url(r.path)
	if err != nil {
		return nil, err
	}
	message := &http.Request{
		Method: r.method, URL: target, Host: address.String(), Close: true,
		Header: http.Header{"User-Agent": {"tack"}, "Accept": {"application/json, */*"}},
	}
	if r.key != "" {
		message.Header.Set("Idempotency-Key", r.key)
	}
	if r.body != "" {
		body, err := r.variables.body(r.body)
		if err != nil {
			return nil, err
		}
		message.Header.Set("Content-Type", "application/json")
		message.Body, message.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	}
	return message, nil
}

// exchange sends one request on a new connection, and reads the whole answer.
func exchange(ctx context.Context, address netip.AddrPort, message *http.Request) (answer, error) {
	var encoded bytes.Buffer
	if err := message.Write(&encoded); err != nil {
		return answer{}, err
	}
	dialer := net.Dialer{KeepAlive: -1}
	connection, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, address)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return answer{}, fmt.Errorf("cannot connect to port %d of the pod: %w", address.Port(), errno)
	} else if err != nil {
		return answer{}, fmt.Errorf("cannot connect to port %d of the pod", address.Port())
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	if _, err := encoded.WriteTo(connection); err != nil {
		return answer{}, errors.New("the pod closed the connection before it had read the request")
	}
	return readAnswer(connection, message)
}

// readAnswer drops the errors of package http, because they quote what they could not parse.
func readAnswer(connection io.Reader, message *http.Request) (answer, error) {
	limited := &io.LimitedReader{R: connection, N: maxHeaderBytes}
	for reader := bufio.NewReaderSize(limited, 1<<10); ; {
		response, err := http.ReadResponse(reader, message) //nolint:bodyclose // The connection is closed instead.
		switch {
		case err != nil && limited.N == 0:
			return answer{}, errLargeHeader
		case err != nil:
			return answer{}, errNotHTTP
		case response.StatusCode/100 == 1:
			continue // The final answer follows an interim one.
		}
		// The second limit leaves room for the framing of chunks.
		limited.N = 2 * maxBodyBytes
		body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
		switch {
		case len(body) > maxBodyBytes || limited.N == 0:
			return answer{}, errLargeBody
		case err != nil:
			return answer{}, errNotHTTP
		}
		return answer{response.StatusCode, body}, nil
	}
}
