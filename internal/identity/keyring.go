package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Why a key does not work.
var (
	errMissing  = errors.New("a key is needed, as the bearer token in the Authorization header")
	errUnknown  = errors.New("the key is unknown")
	errRevoked  = errors.New("the key was revoked")
	errExpired  = errors.New("the key has expired")
	errNoMember = errors.New("the key's member is no longer in the workspace")
	errDemoted  = errors.New("the key's member no longer administers the workspace")
)

// A Keyring holds the keys in memory. The zero value is empty.
type Keyring struct {
	mu      sync.RWMutex
	byHash  map[[sha256.Size]byte]*held
	stored  map[string]map[string]*held // by workspace and ID
	members map[string]map[string]Member
}

// held is a key and its present standing. A key that works again, because its
// member is back, gets a new caller.
type held struct {
	StoredKey
	caller *Caller
}

// Put adds a stored key, or applies its revocation.
func (k *Keyring) Put(key StoredKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	h := k.stored[key.Workspace][key.ID]
	if h == nil {
		h = new(held)
		var hash [sha256.Size]byte
		decoded, _ := hex.DecodeString(key.Hash) // a damaged hash matches no key
		copy(hash[:], decoded)
		put(&k.byHash, hash, h)
		inWorkspace := k.stored[key.Workspace]
		put(&inWorkspace, key.ID, h)
		put(&k.stored, key.Workspace, inWorkspace)
	}
	h.StoredKey = key
	k.judge(h)
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// SetMembers says who is in a workspace. A member's keys work only while the member is.
func (k *Keyring) SetMembers(workspace string, members map[string]Member) {
	k.mu.Lock()
	defer k.mu.Unlock()
	put(&k.members, workspace, members)
	for _, h := range k.stored[workspace] {
		k.judge(h)
	}
}

// judge brings a key's caller in line with the facts. It needs k.mu.
func (k *Keyring) judge(h *held) {
	var fault error
	switch member, isMember := k.members[h.Workspace][h.Member]; {
	case !h.Revoked.IsZero():
		fault = errRevoked
	case h.Expired():
		fault = errExpired
	case h.Member != "" && !isMember:
		fault = errNoMember
	case h.Member != "" && h.Role == Admin && !member.IsAdmin():
		fault = errDemoted
	}
	if h.caller == nil || h.caller.valid.Err() != nil && !errors.Is(context.Cause(h.caller.valid), fault) {
		c := NewCaller(h.Key)
		if h.caller = c; fault == nil && !h.Expires.IsZero() {
			timer := time.AfterFunc(time.Until(h.Expires), func() { c.end(errExpired) })
			context.AfterFunc(c.valid, func() { timer.Stop() })
		}
	}
	if fault != nil {
		h.caller.end(fault)
	}
}

// Expired reports whether the key's time is up.
func (k *Key) Expired() bool { return !k.Expires.IsZero() && !time.Now().Before(k.Expires) }

// Accept honours a secret for as long as this process runs, without storing it.
func (k *Keyring) Accept(secret string, c *Caller) {
	k.mu.Lock()
	defer k.mu.Unlock()
	put(&k.byHash, sha256.Sum256([]byte(secret)), &held{caller: c})
}

// Holder returns whose a secret is or once was, or nil.
func (k *Keyring) Holder(secret string) *Caller {
	hash := sha256.Sum256([]byte(secret))
	k.mu.RLock()
	defer k.mu.RUnlock()
	if h := k.byHash[hash]; h != nil {
		return h.caller
	}
	return nil
}

// Authenticate returns the holder of a request's bearer key. If the key does not
// work here, the error says why, and the caller is nil unless the key is known.
func (k *Keyring) Authenticate(r *http.Request, role Role) (*Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, errMissing
	}
	switch c := k.Holder(strings.TrimSpace(secret)); {
	case c == nil:
		return nil, errUnknown
	case c.Expired(): // its timer stands still while the machine sleeps
		c.end(errExpired)
		fallthrough
	case c.valid.Err() != nil:
		return c, context.Cause(c.valid)
	case c.Role != role:
		return c, fmt.Errorf("the key's role is %s, and this path needs one whose role is %s", c.Role, role)
	default:
		return c, nil
	}
}

// Find returns a stored key that has not been revoked.
func (k *Keyring) Find(workspace, id string) (key StoredKey, found bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if h := k.stored[workspace][id]; h != nil && h.Revoked.IsZero() {
		return h.StoredKey, true
	}
	return key, false
}

// List returns a workspace's stored keys that have not been revoked, oldest first.
func (k *Keyring) List(workspace string) []StoredKey {
	return k.list(workspace, func(*held) bool { return true })
}

// Of returns those of List that are one member's.
func (k *Keyring) Of(workspace, member string) []StoredKey {
	return k.list(workspace, func(h *held) bool { return h.Member == member })
}

func (k *Keyring) list(workspace string, wanted func(*held) bool) (keys []StoredKey) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, h := range k.stored[workspace] {
		if h.Revoked.IsZero() && wanted(h) {
			keys = append(keys, h.StoredKey)
		}
	}
	slices.SortFunc(keys, func(a, b StoredKey) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return keys
}

// EverIssued reports whether a workspace ever had a key.
func (k *Keyring) EverIssued(workspace string) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return len(k.stored[workspace]) > 0
}

// Count returns the length of List.
func (k *Keyring) Count(workspace string) (n int) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, h := range k.stored[workspace] {
		if h.Revoked.IsZero() {
			n++
		}
	}
	return n
}
