package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

// An address says how to reach a running gateway's API. Serve leaves one in the
// data directory, with a key that dies with the process, so that whoever can
// read that directory can manage the gateway.
type address struct {
	URL string `json:"url"`
	Key string `json:"key"`
	// For clients: the base URL that they use, and whether they need no key.
	Public string `json:"public_url,omitempty"`
	Open   bool   `json:"no_auth,omitempty"`
}

func addressFile(data string) string { return filepath.Join(data, "serve.json") }

// serveLock is held by the one serve that uses a data directory.
func serveLock(data string) *flock.Flock { return flock.New(filepath.Join(data, "serve.lock")) }

// announce claims the data directory, and leaves this gateway's address in it.
func announce(ctx context.Context, data string, a address) (withdraw func(), err error) {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, err
	}
	lock := serveLock(data)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // the one before may be on its way out
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another `mcp-gateway serve` is using %s; stop it, or give this one its own --data", data)
	} else if err != nil {
		return nil, err
	}
	encoded, _ := json.Marshal(a) // of strings and a boolean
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

// localAddress makes the key of whoever can read the data directory.
func localAddress(url string, keys *identity.Keyring) address {
	a := address{URL: url, Key: identity.NewSecret()}
	keys.Accept(a.Key, identity.Builtin("local", identity.Admin))
	return a
}

// announced returns the address of the gateway that serves from a data directory,
// or os.ErrNotExist. One that was killed has left its file, but not its lock.
func announced(data string) (a address, err error) {
	encoded, err := os.ReadFile(addressFile(data))
	if err != nil {
		return a, err
	}
	lock := serveLock(data)
	defer lock.Close()
	if free, _ := lock.TryRLock(); free {
		return a, os.ErrNotExist
	}
	err = json.Unmarshal(encoded, &a)
	return a, err
}
