package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// An address says how to reach a running gateway's API. Serve leaves one in the
// data directory, with a key that dies with the process, so that whoever can
// read that directory can manage the gateway.
type address struct {
	URL string `json:"url"`
	Key string `json:"key"`
}

func addressFile(data string) string { return filepath.Join(data, "serve.json") }

// serveLock is held by the one serve that uses a data directory.
func serveLock(data string) *flock.Flock { return flock.New(filepath.Join(data, "serve.lock")) }

// announce claims the data directory, and leaves this gateway's address in it.
func announce(ctx context.Context, data, url string, keys *identity.Keyring) (withdraw func(), err error) {
	lock := serveLock(data)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // the one before may be on its way out
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another `mcp-gateway serve` is using %s; stop it, or give this one its own --data", data)
	} else if err != nil {
		return nil, err
	}
	own := address{url, identity.NewSecret()}
	keys.Accept(own.Key, identity.NewCaller("local", identity.Admin))
	encoded, _ := json.Marshal(own) // two strings
	withdraw = func() {
		os.Remove(addressFile(data))
		lock.Close()
	}
	if err := os.WriteFile(addressFile(data), encoded, 0o600); err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// remote holds the flags of the commands that manage a running gateway.
type remote struct {
	data, url string
	json      bool
}

func (r *remote) addFlags(cmd *cobra.Command) {
	dataFlag(cmd, &r.data)
	cmd.Flags().StringVar(&r.url, "url", "", "base `URL` of a gateway elsewhere; needs "+adminKeyVariable)
	cmd.Flags().BoolVar(&r.json, "json", false, "print JSON")
}

func (r *remote) address() (address, error) {
	if r.url != "" {
		a := address{strings.TrimSuffix(strings.TrimRight(r.url, "/"), "/mcp"), strings.TrimSpace(os.Getenv(adminKeyVariable))}
		if a.Key == "" {
			return a, fmt.Errorf("--url needs the administrator's key in %s", adminKeyVariable)
		}
		return a, nil
	}
	var a address
	encoded, err := os.ReadFile(addressFile(r.data))
	if errors.Is(err, os.ErrNotExist) {
		return a, fmt.Errorf("no gateway is serving from %s; start one with `mcp-gateway serve`, or name its --data or --url", r.data)
	} else if err != nil {
		return a, err
	}
	return a, json.Unmarshal(encoded, &a)
}

// call makes one API request. Body is encoded unless nil, and Answer is decoded
// unless the status is 204.
func call[Answer any](ctx context.Context, r *remote, method, path string, body *api.KeyRequest) (answer Answer, err error) {
	a, err := r.address()
	if err != nil {
		return answer, err
	}
	base, err := egress.ParseURL(a.URL)
	if err != nil {
		return answer, fmt.Errorf("--url: %w", err)
	}
	allow, err := egress.ParseAllow(base.Host) // the operator named it
	if err != nil {
		return answer, fmt.Errorf("--url: %w", err)
	}
	var content io.Reader
	if body != nil {
		encoded, _ := json.Marshal(body) // one string
		content = bytes.NewReader(encoded)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, base.String()+api.Workspace+path, content)
	if err != nil {
		return answer, err
	}
	req.Header.Set("Authorization", "Bearer "+a.Key)
	client := egress.Guard{Allow: []egress.Allow{allow}}.Client()
	defer client.CloseIdleConnections()
	resp, err := client.Do(req)
	if f := failure.Classify(err); f != nil {
		return answer, fmt.Errorf("no gateway answers at %s://%s: %s", base.Scheme, base.Host, f.Detail)
	} else if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNoContent:
		return answer, nil
	case resp.StatusCode/100 == 2:
		return answer, json.NewDecoder(resp.Body).Decode(&answer)
	}
	return answer, fmt.Errorf("the gateway refused: %s", failure.Classify(failure.FromResponse(resp)).Detail)
}
