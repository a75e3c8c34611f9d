//go:build linux && realnode

package databases_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const password = "secret"

func TestPatroni(t *testing.T) {
	startPatroni(t).testRolloutAndDrain(t)
}

// BenchmarkPatroni compares the two orders of a rollout that finds the leader on the highest ordinal.
func BenchmarkPatroni(b *testing.B) {
	for _, order := range []struct{ name, patch string }{
		{"downward", `{spec: {plugins: null, disruptionPolicy: null}}`},
		{"leader-last", `{}`},
	} {
		b.Run(order.name, func(b *testing.B) {
			s := startPatroni(b)
			s.Patch(s.group(), order.patch)
			var changes, failing, longest float64
			for round := 0; b.Loop(); round++ {
				leader := s.lead(s.member(replicas - 1))
				before, w := s.termOf(leader), s.startWriter()
				s.patchTemplate(fmt.Sprintf(`{metadata: {annotations: {round: "%d"}}}`, round))
				leader = s.awaitSettled()
				w.finish(leader)
				changed := s.termOf(leader) - before
				b.Logf("%d changes of leader; %s", changed, w)
				longest = max(longest, w.longestGap.Seconds())
				changes, failing = changes+float64(changed), failing+w.outage.Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(changes/float64(b.N), "leader-changes/op")
			b.ReportMetric(failing/float64(b.N), "failing-s/op")
			b.ReportMetric(longest, "longest-gap-s")
		})
	}
}

// patroni is PostgreSQL under Patroni.
type patroni struct {
	endpoint

	// session is the writer's connection, or nil.
	session *session
}

func startPatroni(tb testing.TB) *scenario {
	tb.Helper()
	f := newFixture(tb, "postgres")
	f.mustSucceed(f.kubectl("create", "secret", "generic", "postgres",
		"--from-literal=superuser="+password, "--from-literal=replication=another"))
	f.apply("patroni")
	db := &patroni{endpoint: endpoint{f, "http", "8008", newTransport()}}
	tb.Cleanup(db.disconnect)
	s := &scenario{fixture: f, db: db}
	db.mustQuery(s.awaitSettled(), "CREATE TABLE numbers (number int PRIMARY KEY)")
	return s
}

func (p *patroni) leads(ctx context.Context, member string) (bool, error) {
	_, err := p.call(ctx, member, http.MethodGet, "/primary", "")
	if _, refused := errors.AsType[*statusError](err); refused {
		return false, nil
	}
	return err == nil, err
}

func (p *patroni) follows(ctx context.Context, member string) error {
	_, err := p.call(ctx, member, http.MethodGet, "/sync?lag=1MB", "")
	return err
}

// term returns PostgreSQL's timeline, as every promotion starts a new one.
func (p *patroni) term(ctx context.Context, leader string) (int, error) {
	answer, err := p.query(ctx, leader, "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)")
	if err != nil {
		return 0, err
	}
	timeline, err := strconv.ParseInt(answer, 16, 0)
	return int(timeline), err
}

func (p *patroni) moveLeader(ctx context.Context, from, to string) error {
	_, err := p.call(ctx, from, http.MethodPost, "/switchover",
		fmt.Sprintf(`{"leader": %q, "candidate": %q}`, from, to))
	return err
}

// holdBack pauses a replica's replay, and has the leader write more than the lag that the example allows.
func (p *patroni) holdBack(member, leader string) (release func()) {
	p.setMaintenance(true, leader, member)
	p.mustQuery(member, "SELECT pg_wal_replay_pause()")
	p.mustQuery(leader, "CREATE TABLE ballast AS SELECT generate_series(1, 100000)")
	return func() {
		p.setMaintenance(false, leader, member)
		p.mustQuery(member, "SELECT pg_wal_replay_resume()")
	}
}

// setMaintenance does what "patronictl pause" or "resume" does, and waits until a member has noticed.
// Outside that mode, Patroni resumes a paused replay by itself.
func (p *patroni) setMaintenance(on bool, leader, member string) {
	p.Helper()
	p.Eventually(func() error {
		_, err := p.call(p.Context(), leader, http.MethodPatch, "/config", fmt.Sprintf(`{"pause": %t}`, on))
		return err
	})
	p.Eventually(func() error {
		answer, err := p.call(p.Context(), member, http.MethodGet, "/patroni", "")
		if err == nil && strings.Contains(string(answer), `"pause": true`) != on {
			err = fmt.Errorf("%s says %s", member, answer)
		}
		return err
	})
}

func (p *patroni) read(ctx context.Context, leader string) (numbers []int, _ error) {
	answer, err := p.query(ctx, leader, "SELECT json_agg(number) FROM numbers")
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(answer), &numbers)
	return numbers, err
}

func psql(ctx context.Context, address string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, programs.postgresDir+"/psql", append([]string{
		"--host=" + address, "--username=postgres", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align",
		"--set=ON_ERROR_STOP=1",
	}, args...)...)
	cmd.Env = []string{"PGPASSWORD=" + password, "PGCONNECT_TIMEOUT=10"}
	return cmd
}

func (p *patroni) query(ctx context.Context, member, sql string) (string, error) {
	address, err := p.address(ctx, member)
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	cmd := psql(ctx, address, "--command="+sql)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s on %s: %w: %s", sql, member, err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// mustQuery tries until a member has run a statement, as it may still be starting.
func (p *patroni) mustQuery(member, sql string) {
	p.Helper()
	p.Eventually(func() error {
		_, err := p.query(p.Context(), member, sql)
		return err
	})
}

// session is a psql that reads statements until one fails.
type session struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	answers *bufio.Reader
}

// write keeps its connection until that fails, as an application's pool would.
func (p *patroni) write(ctx context.Context, number int) error {
	if p.session == nil {
		if err := p.connect(ctx); err != nil {
			return err
		}
	}
	// psql prints the row only once the server has reported the commit.
	_, err := fmt.Fprintf(p.session.input, "INSERT INTO numbers VALUES (%d) RETURNING number;\n", number)
	if err == nil {
		var answer string
		if answer, err = p.session.answers.ReadString('\n'); err == nil && answer != fmt.Sprintln(number) {
			err = fmt.Errorf("the answer to writing %d is %q", number, answer)
		}
	}
	if err != nil {
		p.disconnect()
	}
	return err
}

// connect goes where the Service leads, which kube-proxy would do on a full cluster.
func (p *patroni) connect(ctx context.Context) (err error) {
	service := &corev1.Endpoints{} //nolint:staticcheck // Patroni writes no EndpointSlice.
	if err := p.API.Get(ctx, p.Key(p.name), service); err != nil {
		return err
	}
	if len(service.Subsets) == 0 || len(service.Subsets[0].Addresses) == 0 {
		return errors.New("the Service has no endpoint")
	}
	s := &session{cmd: psql(ctx, service.Subsets[0].Addresses[0].IP)}
	if s.input, err = s.cmd.StdinPipe(); err != nil {
		return err
	}
	output, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.cmd.Start(); err != nil {
		return err
	}
	s.answers, p.session = bufio.NewReader(output), s
	return nil
}

func (p *patroni) disconnect() {
	if p.session != nil {
		_, _ = p.session.input.Close(), p.session.cmd.Wait() // It has failed already, or is no longer needed.
		p.session = nil
	}
}
