//go:build linux && realnode

package databases_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// database is what the tests do with a database behind Tack's back. Members go by their pods' names.
type database interface {
	// leads asks a member whether it is the leader.
	leads(ctx context.Context, member string) (bool, error)
	// follows returns nil if a follower is caught up.
	follows(ctx context.Context, member string) error
	// term asks the leader for a number that grows by one with each change of leader.
	term(ctx context.Context, leader string) (int, error)
	// moveLeader asks the leader to hand over.
	moveLeader(ctx context.Context, from, to string) error
	// holdBack makes a follower fall behind while it keeps running.
	holdBack(member, leader string) (release func())
	// write stores a number. It is not safe for concurrent use.
	write(ctx context.Context, number int) error
	// read returns the stored numbers.
	read(ctx context.Context, leader string) ([]int, error)
}

// requestTimeout is generous, as the machine may be busy.
const requestTimeout = 30 * time.Second

// newTransport keeps no connections, and soon gives up on the address of a pod that is gone.
func newTransport() *http.Transport {
	return &http.Transport{DialContext: (&net.Dialer{Timeout: 2 * time.Second}).DialContext, DisableKeepAlives: true}
}

// endpoint is a port that every member serves HTTP on.
type endpoint struct {
	*fixture

	scheme, port string
	transport    *http.Transport
}

// statusError is an answer whose status is not 200.
type statusError struct {
	url, status, body string
}

func (e *statusError) Error() string { return fmt.Sprintf("%s: %s: %s", e.url, e.status, e.body) }

// call sends a member a request, and returns the answer.
func (e endpoint) call(ctx context.Context, member, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address, err := e.address(ctx, member)
	if err != nil {
		return nil, err
	}
	url := e.scheme + "://" + net.JoinHostPort(address, e.port) + path
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = &statusError{url, response.Status, string(answer)}
	}
	return answer, err
}
