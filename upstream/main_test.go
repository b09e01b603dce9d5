package upstream_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(children)
	_ = flag.Set("test.parallel", "8") // the tests mostly wait; the command line still wins
	goleak.VerifyTestMain(m)
}

const (
	brief   = 150 * time.Millisecond // a timeout that a test wants to run out
	patient = time.Minute            // and one that it does not
)

// loopback returns a client that may reach the test servers.
func loopback() *http.Client {
	return egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("127.0.0.1")}}.Client()
}

// options fills in what a test does not care about.
func options(o upstream.Options) *upstream.Options {
	if o.Client == nil {
		o.Client = loopback()
	}
	for _, limit := range []*time.Duration{&o.ConnectTimeout, &o.ProbeTimeout, &o.CallTimeout} {
		if *limit == 0 {
			*limit = patient
		}
	}
	return &o
}

// open returns a connection that is closed when the test ends.
func open(t *testing.T, server upstream.Server, o upstream.Options) *upstream.Conn {
	c := upstream.Open(server, options(o))
	t.Cleanup(c.Close)
	return c
}

func connect(t *testing.T, server upstream.Server, o upstream.Options) *upstream.Conn {
	t.Helper()
	c := open(t, server, o)
	_, err := c.Info(t.Context())
	must(t, err)
	return c
}

func serverOf(e mcptest.Entry) upstream.Server {
	return upstream.Server{URL: e.URL, Command: e.Command, Env: e.Env}
}

// each runs a table's cases in parallel.
func each[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// eachFlavor runs a test against the official SDK's server in every flavor.
func eachFlavor(t *testing.T, test func(*testing.T, mcptest.Flavor, upstream.Server)) {
	flavors := map[string]mcptest.Flavor{}
	for _, f := range mcptest.Flavors {
		flavors[string(f)] = f
	}
	each(t, flavors, func(t *testing.T, f mcptest.Flavor) { test(t, f, serverOf(mcptest.Start(t, f))) })
}

func object(json string) upstream.Object { return wire.Members([]byte(json)) }

func toolRequest(name, text string) *upstream.Request {
	params := object(`{"arguments":{"text":`+string(wire.String(text))+`}}`).With("name", wire.String(name))
	return &upstream.Request{Method: "tools/call", Params: params}
}

// withProgress asks for a request's progress, under the token "mine".
func withProgress(req *upstream.Request, notify func(params upstream.Object)) *upstream.Request {
	req.Meta = object(`{"progressToken":"mine"}`)
	req.Notify = func(_ string, params upstream.Object) { notify(params) }
	return req
}

// textOf makes a call and returns the text of its first content block.
func textOf(ctx context.Context, c *upstream.Conn, req *upstream.Request) (string, error) {
	reply, err := c.Call(ctx, req)
	if err != nil {
		return "", err
	}
	defer reply.Release()
	if content := wire.Elements(reply.Result.Get("content")); len(content) > 0 {
		return wire.Members(content[0]).Text("text"), nil
	}
	return "", nil
}

func run(t *testing.T, c *upstream.Conn, tool, text string) string {
	t.Helper()
	got, err := textOf(t.Context(), c, toolRequest(tool, text))
	must(t, err)
	return got
}

func try(t *testing.T, c *upstream.Conn, tool string) error {
	_, err := c.Call(t.Context(), toolRequest(tool, ""))
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

// failed checks that err is a failure with the reason, and passes for nothing else.
func failed(t *testing.T, err error, reason failure.Reason) failure.Failure {
	t.Helper()
	f, ok := errors.AsType[*failure.Failure](err)
	if !ok || f.Reason != reason || errors.As(err, new(*upstream.Error)) || errors.Is(err, context.Canceled) {
		t.Fatalf("got %T %v, want a plain failure with reason %s", err, err, reason)
	}
	return *f
}

func answered(t *testing.T, err error, code int64) upstream.Error {
	t.Helper()
	answer, ok := errors.AsType[*upstream.Error](err)
	if !ok || answer.Code != code {
		t.Fatalf("got %T %v, want the server's error %d", err, err, code)
	}
	return *answer
}

// A journal is a list of words that goroutines share.
type journal struct {
	mu    sync.Mutex
	words []string
}

func (j *journal) add(word string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.words = append(j.words, word)
}

func (j *journal) Write(p []byte) (int, error) {
	j.add(string(p))
	return len(p), nil
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.words, " ")
}

func (j *journal) count(word string) int { return strings.Count(j.String(), word) }

func (j *journal) await(t *testing.T, word string) {
	t.Helper()
	mcptest.Eventually(t, word+" is seen", func() bool { return j.count(word) > 0 })
}
