// Package signals fetches the numbers that plugins get from Prometheus and from pods. It fetches in
// the background, and only while a reconcile reads the results. Any result other than one fresh,
// finite number becomes an error, so that a plugin never mistakes missing data for health.
//
// A Feed has a poll for the signals of the workload, and a sampler for those of each item.
package signals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/podclient"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// DefaultInterval is how often signals are fetched.
	DefaultInterval = 30 * time.Second
	// DefaultScrapeMargin is Prometheus's default scrape interval plus its default scrape timeout.
	DefaultScrapeMargin = 70 * time.Second
	// queryTimeout counts from when a query is sent.
	queryTimeout = 10 * time.Second
	// queueTimeout bounds the wait to be sent. Two fetches that each use up both
	// timeouts still take less than maxAge.
	queueTimeout = 30 * time.Second
	// maxAge is how old a value may be when a plugin gets it.
	maxAge = 90 * time.Second
)

var (
	errNoServer = errors.New("the manager has no --prometheus-url")
	errStale    = fmt.Errorf("the value is more than %.0f s old", maxAge.Seconds())
	errTimedOut = fmt.Errorf("no answer from Prometheus within %s", queryTimeout)
	errNotSent  = fmt.Errorf("the query was not sent within %s, as Prometheus is slow to answer others", queueTimeout)
)

// Signal is a named query or request.
type Signal = v1alpha1.PluginSignal

// Fetcher serves any number of feeds from one Prometheus and from the pods.
type Fetcher struct {
	// query and querySeries are nil without a server.
	query            func(context.Context, string) (float64, error)
	querySeries      func(context.Context, string, time.Time) (model.Vector, error)
	interval, margin time.Duration
	limiter          limiter

	// sample is nil without Options.Pods. All feeds share pool and pace for their requests to pods.
	sample func(context.Context, *v1alpha1.HTTPSignal, *corev1.Pod, string) (float64, error)
	pool   podclient.Pool
	pace   *rate.Limiter

	closed  chan struct{}
	release func()
}

// New returns a fetcher. Without a server every query gives an error that says so.
func New(options Options) (*Fetcher, error) {
	c, err := newClient(options)
	if err != nil {
		return nil, err
	}
	f := &Fetcher{
		interval: cmp.Or(options.Interval, DefaultInterval),
		margin:   cmp.Or(options.ScrapeMargin, DefaultScrapeMargin),
		pool:     podclient.NewPool(),
		pace:     rate.NewLimiter(requestRate, requestBatch),
		closed:   make(chan struct{}),
	}
	if options.Pods != nil {
		f.sample = options.Pods.Sample
	}
	if c != nil {
		f.query, f.querySeries, f.release = c.query, c.querySeries, c.connections.CloseIdleConnections
	}
	return f, nil
}

// Close ends every feed's fetching.
func (f *Fetcher) Close() {
	close(f.closed)
	if f.release != nil {
		f.release()
	}
}

// Feed keeps one plugin's signals current for one workload. It is safe for
// concurrent use, and no method blocks.
type Feed struct {
	fetcher *Fetcher
	signals func() []Signal
	wake    func()

	mu sync.Mutex
	// poll is nil while nothing is being fetched.
	poll *poll
	// sampler is nil until ReadItems is called.
	sampler *sampler
}

// poll is the periodic fetching of one list of queries. The feed's lock guards its fields.
type poll struct {
	signals  []Signal
	workload abi.Workload
	cancel   context.CancelFunc

	values  map[string]abi.Signal
	fetched time.Time
	// idle ends the poll at its next tick, unless Read is called first.
	idle bool
}

// Feed returns a feed of the signals that the given function lists. The function is called at each
// Read. The feed calls wake when a value has changed.
func (f *Fetcher) Feed(signals func() []Signal, wake func()) *Feed {
	return &Feed{fetcher: f, signals: signals, wake: wake}
}

// Read returns the workload's signals, which are read-only, and starts or continues fetching them.
// Ready is false until the first attempt to fetch them has ended. Read never returns values that
// were fetched for other queries or for another revision.
func (f *Feed) Read(workload abi.Workload) (signals map[string]abi.Signal, ready bool) {
	wanted, _ := split(f.signals())
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(wanted) == 0 {
		f.stop()
		return nil, true
	}
	if f.fetcher.query == nil {
		return allFailed(wanted, errNoServer), true
	}
	workload = identity(workload)
	if f.poll == nil || f.poll.workload != workload || !slices.Equal(f.poll.signals, wanted) {
		f.stop()
		ctx, cancel := context.WithCancel(context.Background())
		f.poll = &poll{signals: wanted, workload: workload, cancel: cancel}
		go f.run(ctx, f.poll)
	}
	p := f.poll
	p.idle = false
	// A process that was suspended resumes with old values. Round(0) makes the age use the wall
	// clock, because the monotonic clock may have stopped during the suspension.
	if p.values != nil && time.Since(p.fetched.Round(0)) > maxAge {
		p.values = allFailed(wanted, errStale)
	}
	return p.values, p.values != nil
}

// identity keeps the fields of a workload that variables stand for.
func identity(w abi.Workload) abi.Workload {
	return abi.Workload{Namespace: w.Namespace, Name: w.Name, Revision: w.Revision}
}

// Idle says that the signals are not needed until the next Read or ReadItems.
func (f *Feed) Idle() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.poll != nil {
		f.poll.idle = true
	}
	if f.sampler != nil {
		f.sampler.idle()
	}
}

// Close stops fetching at once.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stop()
	f.stopSampler()
}

func (f *Feed) stop() {
	if f.poll != nil {
		f.poll.cancel()
		f.poll = nil
	}
}

func (f *Feed) run(ctx context.Context, p *poll) {
	ticker := time.NewTicker(f.fetcher.interval)
	defer ticker.Stop()
	// slow has an entry for each signal: whether its query timed out when it was last sent.
	slow := make([]bool, len(p.signals))
	for {
		began := time.Now()
		changed := f.store(p, f.fetcher.fetch(ctx, p.signals, slow, p.workload), began)
		if changed {
			f.wake()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		case <-f.fetcher.closed:
			return
		}
		needed := f.renew(p)
		if !needed {
			return
		}
	}
}

// store saves new values, and reports whether they have changed. A change also marks the poll as
// idle: if the reconcile that follows does not read the values, nothing needs them.
func (f *Feed) store(p *poll, values map[string]abi.Signal, fetched time.Time) (news bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	news = f.poll == p && !reflect.DeepEqual(p.values, values)
	p.values, p.fetched = values, fetched
	p.idle = p.idle || news
	return news
}

// renew reports whether a poll is still needed, and ends it if not.
func (f *Feed) renew(p *poll) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.poll == p && p.idle {
		f.stop()
	}
	return f.poll == p
}

func (f *Fetcher) fetch(ctx context.Context, signals []Signal, slow []bool, w abi.Workload) map[string]abi.Signal {
	ctx = forNamespace(ctx, w.Namespace)
	var mu sync.Mutex
	var running sync.WaitGroup
	values := make(map[string]abi.Signal, len(signals))
	for i, signal := range signals {
		running.Go(func() {
			var value float64
			err := f.send(ctx, signal.Query, &slow[i], w, func(ctx context.Context, query string) (err error) {
				value, err = f.query(ctx, query)
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			values[signal.Name] = abi.Signal{Value: &value}
			if err != nil {
				values[signal.Name] = failed(err)
			}
		})
	}
	running.Wait()
	return values
}

// send expands a query, waits for its turn and passes it to ask. It updates slow, which says whether
// the query timed out when it was last sent.
func (f *Fetcher) send(
	ctx context.Context, query string, slow *bool, workload abi.Workload, ask func(context.Context, string) error,
) error {
	query, err := expand(query, workload)
	if err != nil {
		return err
	}
	queued, leave := context.WithTimeout(ctx, queueTimeout)
	defer leave()
	release, err := f.limiter.acquire(queued, workload.Namespace, *slow)
	if err != nil {
		return errNotSent
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err = ask(ctx, query)
	*slow = err != nil && ctx.Err() != nil
	if *slow {
		return errTimedOut
	}
	return err
}

func failed(err error) abi.Signal {
	return abi.Signal{Error: text.Clean(err.Error(), abi.MaxReasonBytes)}
}

func allFailed(signals []Signal, err error) map[string]abi.Signal {
	values := make(map[string]abi.Signal, len(signals))
	for _, signal := range signals {
		values[signal.Name] = failed(err)
	}
	return values
}
