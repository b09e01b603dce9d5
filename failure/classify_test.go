package failure_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// A verdict is what a test expects of an error.
type verdict struct {
	reason               failure.Reason
	mayHaveRun, tryOther bool
	says                 string // part of the description
}

// check also fails if the password "hunter2" shows.
func (want verdict) check(t *testing.T, err error) {
	t.Helper()
	f := failure.Classify(err)
	if f == nil {
		t.Fatalf("%v is no failure", err)
	}
	if got := (verdict{f.Reason, f.MayHaveRun, f.TryOtherTransport, want.says}); got != want {
		t.Errorf("%v:\n got %+v\nwant %+v", err, got, want)
	}
	said := f.Describe("crm")
	if !strings.Contains(said, want.says) || strings.Contains(said, "hunter2") || strings.Contains(said, "may have run") != f.MayHaveRun {
		t.Errorf("want %q, no secret and the truth about running in: %s", want.says, said)
	}
}

type refusal struct{ entry string }

func (refusal) Error() string         { return "10.0.0.5 is private" }
func (r refusal) BlockedHost() string { return r.entry }

type proxyAnswer int

func (proxyAnswer) Error() string     { return "the proxy refused" }
func (p proxyAnswer) HTTPStatus() int { return int(p) }

func dial(err error) error {
	return &url.Error{Op: "Post", URL: "http://127.0.0.1:401/hunter2", Err: &net.OpError{Op: "dial", Net: "tcp", Err: err}}
}

func status(code int) error { return &failure.StatusError{Code: code} }

func TestErrorsAreJudgedByType(t *testing.T) {
	refused := dial(os.NewSyscallError("connect", syscall.ECONNREFUSED))
	_, badURL := url.Parse("https://me:hunter2/x@example.com") //nolint:staticcheck // It is meant to be invalid.
	for name, c := range map[string]struct {
		err  error
		want verdict
	}{
		"port 401":           {refused, verdict{reason: failure.Unreachable, says: ":401"}},
		"misleading text":    {errors.New("401 Unauthorized: x509 timeout, context canceled"), verdict{reason: failure.BadResponse, mayHaveRun: true}},
		"not JSON":           {json.Unmarshal([]byte("<html>"), new(int)), verdict{reason: failure.BadResponse, mayHaveRun: true}},
		"broken pipe":        {&os.PathError{Op: "write", Path: "|1", Err: syscall.EPIPE}, verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"DNS timeout":        {&net.DNSError{IsTimeout: true}, verdict{reason: failure.Timeout, says: "DNS"}},
		"wrapped deadline":   {fmt.Errorf("call: %w", context.DeadlineExceeded), verdict{reason: failure.Timeout, mayHaveRun: true}},
		"invalid URL":        {badURL, verdict{reason: failure.Unreachable, says: "URL is not valid"}},
		"URL with no scheme": {&url.Error{Op: "Post", URL: "example.com/hunter2", Err: io.EOF}, verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"handshake alert":    {tls.AlertError(116), verdict{reason: failure.TLSFailed, says: "client certificate"}},
		"mid-stream alert":   {&net.OpError{Op: "remote error", Err: tls.AlertError(20)}, verdict{reason: failure.TLSFailed, mayHaveRun: true}},
		"mid-stream garbage": {tls.RecordHeaderError{Msg: "oversized record"}, verdict{reason: failure.TLSFailed, mayHaveRun: true}},
		"blocked":            {dial(refusal{"db.corp:443"}), verdict{reason: failure.BlockedHost, says: `allow entry "db.corp:443"`}},
		"blocked for good":   {refusal{}, verdict{reason: failure.BlockedHost, says: "public address"}},
		"proxy's own 405":    {&net.OpError{Op: "proxyconnect", Err: proxyAnswer(405)}, verdict{reason: failure.Unreachable, says: "outbound proxy"}},
		"proxy's own 407":    {&net.OpError{Op: "proxyconnect", Err: proxyAnswer(407)}, verdict{reason: failure.AuthRequired, says: "proxy's credentials"}},

		"405 does not hide 401": {errors.Join(status(405), status(401), status(404)), verdict{reason: failure.AuthRequired, says: "401"}},
		"every dial failed":     {errors.Join(refused, errors.Join(refused, dial(os.ErrDeadlineExceeded))), verdict{reason: failure.Timeout}},
		"two unknown causes":    {fmt.Errorf("%w: %w", errors.New("a"), errors.New("b")), verdict{reason: failure.BadResponse, mayHaveRun: true, says: "(a: b)"}},
		"one attempt was sent":  {errors.Join(refused, io.EOF), verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"joined inside a dial":  {dial(errors.Join(io.EOF, errors.New("no route"))), verdict{reason: failure.Unreachable}},

		"stated over its cause":  {&failure.Failure{Reason: failure.BadResponse, Err: status(401)}, verdict{reason: failure.BadResponse}},
		"stated over a cancel":   {&failure.Failure{Reason: failure.Timeout, Err: context.Canceled}, verdict{reason: failure.Timeout}},
		"stated inside a dial":   {dial(&failure.Failure{Reason: failure.BadResponse}), verdict{reason: failure.BadResponse}},
		"stated without reason":  {&failure.Failure{}, verdict{reason: failure.BadResponse}},
		"stated with a fallback": {&failure.Failure{Reason: failure.AuthRequired, TryOtherTransport: true}, verdict{reason: failure.AuthRequired}},
	} {
		t.Run(name, func(t *testing.T) { c.want.check(t, c.err) })
	}
}

func TestNoFailure(t *testing.T) {
	for _, err := range []error{nil, context.Canceled, dial(context.Canceled), errors.Join(io.ErrClosedPipe, context.Canceled)} {
		if f := failure.Classify(err); f != nil {
			t.Errorf("Classify(%v) = %v", err, f)
		}
	}
}

func TestAStatedFailureIsCopiedAndCleaned(t *testing.T) {
	stated := failure.Failure{Reason: failure.RateLimited, Detail: "slow\ndown, hunter2", Remedy: "Drop hunter2.", Status: http.StatusOK, Err: io.EOF}
	before, want := stated, stated
	want.Detail, want.Remedy = "slow down, [redacted]", "Drop [redacted]."
	if got := (failure.Secrets{"hunter2"}).Classify(fmt.Errorf("list: %w", &stated)); *got != want || stated != before {
		t.Errorf("got %#v from %#v", got, stated)
	}
}

func TestTheCauseIsReachableButNeverShown(t *testing.T) {
	cause := errors.New("rejected hunter2")
	f := failure.Secrets{"hunter2"}.Classify(cause)
	if !errors.Is(f, cause) {
		t.Error("the cause is lost")
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %s %q", f, f, f, f)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("failed", "err", f, "value", *f)
	slog.New(slog.NewTextHandler(&out, nil)).Info("failed", "err", f)
	if strings.Contains(out.String(), "hunter2") {
		t.Error(out.String())
	}
}

func TestAServersNameStaysText(t *testing.T) {
	got := (&failure.Failure{Reason: failure.Timeout}).Describe("a\"\n\x1b\u202eb")
	if want := `Server "a\" b" did not`; !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
}
