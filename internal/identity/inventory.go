package identity

import (
	"cmp"
	"encoding/hex"
	"slices"
	"time"
)

// Find returns a stored key that has not been revoked, by its ID or its hash.
func (k *Keyring) Find(workspace, id string) (key StoredKey, found bool) {
	hash, _ := hex.DecodeString(id)
	if holder := k.HolderOfHash(hash); holder != nil {
		id = holder.ID
	}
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

// SignIns returns those of List that are the sign-ins of one owner.
func (k *Keyring) SignIns(workspace, owner string) []StoredKey {
	return k.list(workspace, func(h *held) bool { return h.ClientID != "" && h.caller.Owner == owner })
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

// Count returns how many of List are not sign-ins, which have a limit of their own.
func (k *Keyring) Count(workspace string) (n int) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, h := range k.stored[workspace] {
		if h.Revoked.IsZero() && h.ClientID == "" {
			n++
		}
	}
	return n
}

// Spent returns the sign-ins that ended before a time.
func (k *Keyring) Spent(workspace string, before time.Time) (ids []string) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for id, h := range k.stored[workspace] {
		if h.ClientID != "" && cmp.Or(h.Revoked, h.Expires).Before(before) {
			ids = append(ids, id)
		}
	}
	return ids
}
