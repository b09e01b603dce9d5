package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// answerTimeout is above the longest that adding a server can take.
const answerTimeout = 90 * time.Second

// A remote is the gateway that a command manages.
type remote struct {
	cmd       *cobra.Command
	workspace string
	json      bool

	address
	client   *http.Client // nil until it is connected
	prefix   string       // of the paths
	cleanups []func()
}

func (r *remote) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func newRemote(cmd *cobra.Command) *remote {
	r := &remote{cmd: cmd, prefix: api.Prefix}
	r.workspace, r.json = r.flag("workspace"), r.flag("json") == "true"
	return r
}

func (r *remote) flag(name string) string { return r.cmd.Flags().Lookup(name).Value.String() }

func (r *remote) connect() (err error) {
	if r.address, err = r.locate(); err != nil {
		return err
	}
	return r.dial()
}

func (r *remote) dial() error {
	if !strings.Contains(r.URL, "://") {
		return usagef("--url must begin with http:// or https://")
	}
	base, err := egress.ParseURL(strings.TrimSuffix(strings.TrimRight(r.URL, "/"), "/mcp"))
	if err != nil {
		return fmt.Errorf("--url: %w", err)
	}
	allow, err := egress.ParseAllow(base.Host) // the operator named it
	if err != nil {
		return fmt.Errorf("--url: %w", err)
	}
	r.URL, r.client = base.String(), egress.Guard{Allow: []egress.Allow{allow}}.Client()
	r.cleanups = append(r.cleanups, r.client.CloseIdleConnections)
	return nil
}

// owner turns the path of a workspace's collection into the gateway's own, under --gateway.
func (r *remote) owner(path string) string {
	if ofGateway, _ := r.cmd.Flags().GetBool("gateway"); ofGateway {
		return strings.TrimPrefix(path, "{ws}")
	}
	return path
}

// query returns a query of one parameter, or nothing if its value is empty.
func query(name, value string) string {
	if value == "" {
		return ""
	}
	return "?" + name + "=" + url.QueryEscape(value)
}

// at returns the path of one of a collection.
func at(collection, name string) string { return collection + "/" + url.PathEscape(name) }

// open makes a request, and returns the response if it is a success. A path may
// begin with {ws}, for the workspace. The body is encoded unless nil.
func (r *remote) open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	if r.client == nil {
		if err := r.connect(); err != nil {
			return nil, err
		}
	}
	if rest, ok := strings.CutPrefix(path, "{ws}"); ok {
		if r.workspace == "" {
			key, err := call[identity.Key](r, http.MethodGet, "/me", nil)
			if err != nil {
				return nil, err
			}
			r.workspace = cmp.Or(key.Workspace, identity.DefaultWorkspace)
		}
		path = at("/workspaces", r.workspace) + rest
	}
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, r.URL+r.prefix+path, content)
	if err != nil {
		return nil, err
	}
	if r.Key != "" {
		req.Header.Set("Authorization", "Bearer "+r.Key)
	}
	resp, err := r.client.Do(req)
	if f := failure.Classify(err); f != nil {
		return nil, fmt.Errorf("no gateway answers at %s://%s: %s", req.URL.Scheme, req.URL.Host, f.Detail)
	} else if err != nil || resp.StatusCode/100 == 2 {
		return resp, err
	}
	defer resp.Body.Close()
	var p api.Problem
	if resp.Header.Get("Content-Type") == p.ContentType("") && json.NewDecoder(resp.Body).Decode(&p) == nil {
		p.Detail = oneLine(p.Detail)
		return nil, &p
	}
	return nil, fmt.Errorf("the gateway refused: %s", failure.Classify(failure.FromResponse(resp)).Detail)
}

// call makes a request, and decodes its answer unless there is none.
func call[Answer any](r *remote, method, path string, body any) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(r.cmd.Context(), answerTimeout)
	defer cancel()
	resp, err := r.open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNoContent {
		err = json.NewDecoder(resp.Body).Decode(&answer)
	}
	return answer, err
}

// show makes a request and prints its answer: as JSON if that was asked for.
func show[Answer any](r *remote, method, path string, body any, forPeople func(Answer) error) error {
	answer, err := call[Answer](r, method, path, body)
	if err != nil {
		return err
	} else if r.json {
		return printJSON(r.cmd, answer)
	}
	return forPeople(answer)
}

// say prints a line, as the end of a command that has succeeded.
func (r *remote) say(format string, args ...any) error {
	printf(r.cmd, format+"\n", args...)
	return nil
}
