package testcluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
)

// auditPolicy records everyone's writes except the components', and from those
// only the reads that show how far they have come.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted]
rules:
- level: Metadata
  users: [kube-controller-manager, kube-scheduler, kwok]
  verbs: [list, watch]
  resources: [{resources: [pods]}]
- level: None
  users: [kube-controller-manager, kube-scheduler, kwok, "system:apiserver"]
- level: Metadata
  verbs: [create, update, patch, delete, deletecollection]
`

// Write is a request to change something, whether or not it succeeded.
type Write struct {
	// Verb is create, update, patch, delete or deletecollection.
	Verb string
	// Resource is a plural such as "pods", and Subresource is such as "status".
	Resource, Subresource string
	// Name is empty when the server was asked to generate one.
	Namespace, Name string
	// DryRun is set if the request's URL asked for one.
	DryRun bool
	// Code is the HTTP status of the answer, or CodeLost.
	Code int
}

// Writes returns the write requests that a user has made, oldest first, from the
// audit log. It misses none that reached the API server before the call.
func (c *Cluster) Writes(ctx context.Context, user string) ([]Write, error) {
	received, err := c.audit.writes(user)
	if err != nil {
		return nil, err
	}
	// A client can have its answer before the log does.
	var writes []Write
	err = c.Await(ctx, "the audit log", func(context.Context) error {
		writes, err = c.audit.writes(user)
		if err != nil {
			return err
		}
		writes = writes[:len(received)]
		for _, write := range writes {
			if write.Code == 0 {
				return fmt.Errorf("no answer yet to %s %s", write.Verb, write.Resource)
			}
		}
		return nil
	})
	return writes, err
}

// auditLog follows the API server's audit log.
type auditLog struct {
	path string

	mu         sync.Mutex
	offset     int64
	byUser     map[string][]*Write
	unanswered map[string]*Write // by audit ID
	watching   map[string]bool   // by user
	podLists   map[string]int    // by node
}

func newAuditLog(path string) *auditLog {
	return &auditLog{
		path:       path,
		byUser:     map[string][]*Write{},
		unanswered: map[string]*Write{},
		watching:   map[string]bool{},
		podLists:   map[string]int{},
	}
}

func (a *auditLog) writes(user string) (writes []Write, err error) {
	err = a.read(func() {
		for _, write := range a.byUser[user] {
			writes = append(writes, *write)
		}
	})
	return writes, err
}

func (a *auditLog) watchesPods(user string) (watching bool, err error) {
	err = a.read(func() { watching = a.watching[user] })
	return watching, err
}

// kubeletStarts counts, for each node, how often kwok has listed its pods, which
// it does once whenever it starts to manage the node.
func (a *auditLog) kubeletStarts(nodes []string) (counts []int, err error) {
	err = a.read(func() {
		for _, node := range nodes {
			counts = append(counts, a.podLists[node])
		}
	})
	return counts, err
}

// read takes in the log's new lines, then calls view with the lock held.
func (a *auditLog) read(view func()) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // An unfinished line is left for next time.
			view()
			return nil
		}
		if err == nil {
			err = a.record(line)
		}
		if err != nil {
			return fmt.Errorf("read the audit log: %w", err)
		}
		a.offset += int64(len(line))
	}
}

func (a *auditLog) record(line []byte) error {
	var event struct {
		AuditID, Stage, Verb, RequestURI string

		User           struct{ Username string }
		ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
		ResponseStatus struct{ Code int }
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return err
	}
	uri, err := url.ParseRequestURI(event.RequestURI)
	if err != nil {
		return err
	}
	user, object, received := event.User.Username, event.ObjectRef, event.Stage == "RequestReceived"
	switch {
	case event.Verb == "watch":
		a.watching[user] = true
	case event.Verb == "list":
		node, ok := strings.CutPrefix(uri.Query().Get("fieldSelector"), "spec.nodeName=")
		if ok && user == kwok && !received {
			a.podLists[node]++
		}
	case received:
		write := &Write{
			Verb: event.Verb, Resource: object.Resource, Subresource: object.Subresource,
			Namespace: object.Namespace, DryRun: uri.Query().Has("dryRun"),
		}
		a.byUser[user] = append(a.byUser[user], write)
		a.unanswered[event.AuditID] = write
	default:
		if write, ok := a.unanswered[event.AuditID]; ok {
			write.Name, write.Code = object.Name, event.ResponseStatus.Code
			delete(a.unanswered, event.AuditID)
		}
	}
	return nil
}

// abandon marks a dead server's unanswered writes as lost, and cuts off the log's unfinished last line.
func (a *auditLog) abandon() error {
	var end int64
	err := a.read(func() {
		for _, write := range a.unanswered {
			write.Code = CodeLost
		}
		clear(a.unanswered)
		end = a.offset
	})
	if err != nil {
		return err
	}
	return os.Truncate(a.path, end)
}
