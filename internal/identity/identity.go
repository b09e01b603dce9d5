// Package identity knows who is calling. Keys are stored hashed, and checked
// against a copy in memory.
package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A Role says where a key works. No key has both, so that an agent cannot
// administer the gateway that governs it.
type Role string

// The roles.
const (
	Client Role = "client" // on /mcp
	Admin  Role = "admin"  // on /api
)

// A Caller is the holder of a key.
type Caller struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created_at"`

	stored bool
	valid  context.Context
	revoke context.CancelFunc
}

// NewCaller returns a caller that is not in the store, such as the one of --no-auth.
func NewCaller(id string, role Role) *Caller {
	c := &Caller{ID: id, Name: id, Role: role}
	c.valid, c.revoke = context.WithCancel(context.Background())
	return c
}

// Valid returns a context that ends when the caller's key is revoked.
func (c *Caller) Valid() context.Context { return c.valid }

// Errors that are the requester's to fix.
var (
	ErrUnknownKey = errors.New("there is no key with that id; `mcp-gateway keys list` shows the ids")
	ErrBadName    = errors.New("a key's name must be 1 to 64 printable characters")
)

// A Keyring holds the valid keys.
type Keyring struct {
	store *store.Store

	mu      sync.RWMutex
	callers map[[sha256.Size]byte]*Caller
	issued  map[Role]bool
}

// Load reads the stored keys.
func Load(ctx context.Context, s *store.Store) (*Keyring, error) {
	keys, err := s.Keys(ctx)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	k := &Keyring{store: s, callers: map[[sha256.Size]byte]*Caller{}, issued: map[Role]bool{}}
	for _, key := range keys {
		k.add(key)
	}
	return k, nil
}

func (k *Keyring) add(key store.Key) *Caller {
	c := NewCaller(key.ID, Role(key.Role))
	c.Name, c.Created, c.stored = key.Name, key.Created, true
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.issued[c.Role] = true; !key.Revoked {
		k.callers[[sha256.Size]byte(key.Hash)] = c
	}
	return c
}

// EverIssued reports whether a key with that role was ever stored.
func (k *Keyring) EverIssued(role Role) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.issued[role]
}

// NewSecret returns a key with 130 random bits, which is why a fast hash will do.
func NewSecret() string { return "mcpg_" + strings.ToLower(rand.Text()) }

// Issue makes and stores a key. The secret cannot be had again.
func (k *Keyring) Issue(ctx context.Context, name string, role Role) (c *Caller, secret string, err error) {
	name = strings.TrimSpace(name)
	if name == "" || utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, "", ErrBadName
	}
	secret = NewSecret()
	hash := sha256.Sum256([]byte(secret))
	key := store.Key{
		ID: strings.ToLower(rand.Text()[:12]), Name: name, Role: string(role), Hash: hash[:],
		Created: time.Now().UTC().Truncate(time.Second),
	}
	if err := k.store.AddKey(ctx, key); err != nil {
		return nil, "", fmt.Errorf("store the key: %w", err)
	}
	return k.add(key), secret, nil
}

// Accept honours a key for as long as this process runs, without storing it.
func (k *Keyring) Accept(secret string, c *Caller) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.callers[sha256.Sum256([]byte(secret))] = c
}

// IsClientKey reports whether a secret is a client's valid key.
func (k *Keyring) IsClientKey(secret string) bool {
	c := k.holder(secret)
	return c != nil && c.Role == Client
}

func (k *Keyring) holder(secret string) *Caller {
	hash := sha256.Sum256([]byte(secret))
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.callers[hash]
}

// Revoke ends a stored key at once.
func (k *Keyring) Revoke(ctx context.Context, id string) error {
	if !slices.ContainsFunc(k.List(), func(c *Caller) bool { return c.ID == id }) {
		return ErrUnknownKey
	}
	if err := k.store.RevokeKey(ctx, id); err != nil {
		return fmt.Errorf("revoke the key: %w", err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for hash, c := range k.callers {
		if c.ID == id {
			delete(k.callers, hash)
			c.revoke()
		}
	}
	return nil
}

// List returns the holders of the stored, valid keys, oldest first.
func (k *Keyring) List() []*Caller {
	k.mu.RLock()
	defer k.mu.RUnlock()
	callers := []*Caller{}
	for _, c := range k.callers {
		if c.stored {
			callers = append(callers, c)
		}
	}
	slices.SortFunc(callers, func(a, b *Caller) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return callers
}

// Authenticate returns the holder of a request's bearer key, or an error that
// says what is wrong with it.
func (k *Keyring) Authenticate(r *http.Request, role Role) (*Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, errors.New("a key is needed, as the bearer token in the Authorization header")
	}
	c := k.holder(strings.TrimSpace(secret))
	switch {
	case c == nil:
		return nil, errors.New("the key is unknown or was revoked")
	case c.Role != role:
		return nil, fmt.Errorf("the key's role is %s, and this path needs one whose role is %s", c.Role, role)
	}
	return c, nil
}
