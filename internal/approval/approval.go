// Package approval holds calls until another person has decided on them. An
// approval is for one caller, one tool and the exact arguments, and works once.
// It lives in the store, so it outlasts the call that asked for it, and a restart.
package approval

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Limits on what can be held.
const (
	maxPerKey    = 100
	maxArguments = 4 << 20
)

// A State is how far a request has come.
type State string

// The states. A request that was used or has expired no longer exists.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
)

// A Request is a held call.
type Request struct {
	ID        string     `json:"id"`
	Workspace string     `json:"workspace"`
	State     State      `json:"state" enum:"pending,approved,denied"`
	Caller    string     `json:"caller" doc:"The member's name, or else the key's."`
	Member    string     `json:"member,omitempty"`
	Key       string     `json:"key" doc:"The key's ID."`
	Server    string     `json:"server"`
	Method    string     `json:"method"`
	Name      string     `json:"name" doc:"The tool, prompt or URI."`
	Rule      string     `json:"rule"`
	Arguments wire.Value `json:"arguments,omitempty" doc:"As they would be sent. A list leaves out those over 4 KiB."`
	Size      int        `json:"arguments_bytes"`
	Created   time.Time  `json:"created_at"`
	Expires   time.Time  `json:"expires_at"`
	Lifetime  int        `json:"lifetime_seconds" doc:"How long a decision on it lasts."`
	DecidedBy string     `json:"decided_by,omitempty"`
	Reason    string     `json:"reason,omitempty"`
}

// Digest identifies a call: its key, the server at an address, and exactly what is asked of it.
func (r *Request) Digest(address string) [sha256.Size]byte {
	arguments := wire.EmptyObject
	if !wire.IsNull(r.Arguments) {
		arguments = wire.Canonical(r.Arguments)
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q %s", r.Workspace, r.Key, r.Server, address, r.Method, r.Name, arguments))
}

// Errors that a caller or an approver may be told.
var (
	ErrNotFound = errors.New("this workspace has no such request: it was used, has expired, or is another workspace's")
	ErrOwnCall  = errors.New("this call is your own, and another person must approve it")
	errTooMany  = fmt.Errorf("%d calls of this key are held already", maxPerKey)
	errTooLarge = fmt.Errorf("arguments of over %d MiB cannot be put before an approver", maxArguments>>20)
)

func decode(body []byte, err error) (*Request, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	r := new(Request)
	return r, json.Unmarshal(body, r, wire.AsSent)
}

func (r *Request) expiry() time.Time {
	return time.Now().Add(time.Duration(r.Lifetime) * time.Second).UTC().Truncate(time.Millisecond)
}

func (r *Request) stored(digest []byte) (store.Approval, error) {
	body, err := json.Marshal(r, wire.AsSent)
	return store.Approval{ID: r.ID, Workspace: r.Workspace, Key: r.Key, Digest: digest, Expires: r.Expires, Body: body}, err
}
