package oauth

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

// Timeout bounds each method of an Agent.
const Timeout = 20 * time.Second

const (
	maxDocument = 256 << 10
	jsonType    = "application/json"
)

// An Agent makes the OAuth requests for one MCP server. Unless the caller gave
// up, its errors are a *failure.Failure that quotes no secret, or ErrNotOAuth.
type Agent struct {
	URL      string // of the MCP server
	Settings Settings
	HTTP     *http.Client // guarded
}

// bound limits the time, and keeps the requests off plain HTTP to public addresses.
func bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(egress.Confidential(ctx), Timeout)
}

func (a *Agent) send(ctx context.Context, method, address string, header http.Header, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSpace(address), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("User-Agent", version.Name+"/"+version.String())
	return a.HTTP.Do(req)
}

// fetch returns the body of a successful answer, or a *failure.StatusError.
func (a *Agent) fetch(ctx context.Context, method, address, body string) ([]byte, error) {
	header := http.Header{"Accept": {jsonType}}
	if body != "" {
		header.Set("Content-Type", jsonType)
	}
	resp, err := a.send(ctx, method, address, header, body)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, failure.FromResponse(resp)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxDocument))
}

// decode reports whether body is a T.
func decode[T any](body []byte) (doc T, ok bool) {
	err := json.Unmarshal(body, &doc, jsontext.AllowDuplicateNames(true))
	return doc, err == nil
}

// fault explains an error on the way to a token. The MCP request that waits for
// the token has not run, and a status here says nothing about its transport or
// its credentials.
func (a *Agent) fault(doing string, err error, secrets ...string) error {
	f := failure.Secrets(append(secrets, a.Settings.Secrets()...)).Classify(err)
	if f == nil {
		return context.Canceled
	}
	if f.Reason == failure.TransportUnsupported || f.Reason == failure.AuthRequired && f.Status != http.StatusProxyAuthRequired {
		f.Reason = failure.BadResponse
	}
	if f.Remedy == "" && f.RetryAfter == 0 && (f.Reason == failure.BadResponse || f.Status != 0) {
		f.Remedy = "Try again later, and check its authorization server if this lasts."
	}
	return failure.Classify(&failure.Failure{Reason: f.Reason, Detail: doing + ": " + f.Detail, Remedy: f.Remedy, AllowEntry: f.AllowEntry, RetryAfter: f.RetryAfter})
}

// refusal returns a cleaned failure that stands until somebody follows the remedy.
func refusal(remedy, format string, args ...any) *failure.Failure {
	return failure.Classify(&failure.Failure{Reason: failure.AuthRequired, Detail: fmt.Sprintf(format, args...), Remedy: remedy})
}
