package identity

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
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
	// Tokens, unless nil, finds who holds a client's bearer token that is no key.
	// It returns nil and no error for one that it does not know either.
	Tokens func(r *http.Request, bearer string, hash [sha256.Size]byte) (*Caller, error)

	mu      sync.RWMutex
	byHash  map[[sha256.Size]byte]*held
	stored  map[string]map[string]*held // by workspace and ID
	members map[string]map[string]Member
	people  map[personID]*Caller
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
		if hash, _ := hex.DecodeString(key.Hash); len(hash) == sha256.Size {
			put(&k.byHash, [sha256.Size]byte(hash), h)
		}
		inWorkspace := k.stored[key.Workspace]
		put(&inWorkspace, key.ID, h)
		put(&k.stored, key.Workspace, inWorkspace)
	}
	h.StoredKey = key
	k.judge(h)
}

// put sets an entry, and makes the map if it is nil.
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
	k.judgePeople(workspace)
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
		c := NewCaller(context.Background(), h.Key)
		h.caller = c
		if fault == nil && !h.Expires.IsZero() {
			timer := time.AfterFunc(time.Until(h.Expires), func() { c.end(errExpired) })
			context.AfterFunc(c.valid, func() { timer.Stop() })
		}
	}
	if fault != nil {
		h.caller.end(fault)
	}
}

// Accept honours a secret for as long as this process runs, without storing it.
func (k *Keyring) Accept(secret string, c *Caller) {
	k.mu.Lock()
	defer k.mu.Unlock()
	put(&k.byHash, sha256.Sum256([]byte(secret)), &held{caller: c})
}

// Holder returns whose a secret is or once was, or nil.
func (k *Keyring) Holder(secret string) *Caller {
	hash := sha256.Sum256([]byte(secret))
	return k.HolderOfHash(hash[:])
}

// HolderOfHash is Holder, given the secret's SHA-256.
func (k *Keyring) HolderOfHash(hash []byte) *Caller {
	if len(hash) != sha256.Size {
		return nil
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.byHash[[sha256.Size]byte(hash)].holder()
}

// Caller returns the holder of a stored key, whether that still works or not, or nil.
func (k *Keyring) Caller(workspace, id string) *Caller {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.stored[workspace][id].holder()
}

func (h *held) holder() *Caller {
	if h == nil {
		return nil
	}
	return h.caller
}

// Forget drops a sign-in.
func (k *Keyring) Forget(workspace, id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if h := k.stored[workspace][id]; h != nil {
		h.caller.end(errRevoked)
		delete(k.stored[workspace], id)
	}
}

// Bearer returns a request's bearer token, and false if it has none.
func Bearer(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// Authenticate returns the holder of a request's bearer key. If the key does not
// work here, the error says why, and the caller is nil unless the key is known.
func (k *Keyring) Authenticate(r *http.Request, role Role) (*Caller, error) {
	secret, ok := Bearer(r)
	if !ok {
		return nil, errMissing
	}
	hash := sha256.Sum256([]byte(secret))
	c := k.HolderOfHash(hash[:])
	if c == nil && role == Client && k.Tokens != nil {
		var err error
		if c, err = k.Tokens(r, secret, hash); err != nil {
			return nil, err
		}
	}
	return c, c.Check(role)
}
