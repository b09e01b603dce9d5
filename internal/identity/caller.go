package identity

import (
	"context"
	"fmt"
)

// A Caller is the holder of a key.
type Caller struct {
	Key
	Owner string // the key's, worked out once

	valid context.Context
	end   context.CancelCauseFunc
}

// NewCaller returns the holder of a key, who is valid no longer than ctx.
func NewCaller(ctx context.Context, k Key) *Caller {
	c := &Caller{Key: k, Owner: k.Owner()}
	c.valid, c.end = context.WithCancelCause(ctx)
	return c
}

// Builtin returns a caller that is not in the store, such as the one of --no-auth.
// A client is in the default workspace, and an administrator is the gateway's.
func Builtin(name string, role Role) *Caller {
	c := NewCaller(context.Background(), Key{ID: name, Name: name, Role: role})
	if role == Client {
		c.Workspace, c.Owner = DefaultWorkspace, LocalUser
	}
	return c
}

// Check says why a caller, which may be nil, cannot act in a role, or with "" in any.
func (c *Caller) Check(role Role) error {
	switch {
	case c == nil:
		return errUnknown
	case c.Expired(): // its timer stands still while the machine sleeps
		c.end(errExpired)
		return context.Cause(c.valid)
	case c.valid.Err() != nil:
		return context.Cause(c.valid)
	case c.Role != role && role != "":
		return fmt.Errorf("the key's role is %s, and this path needs one whose role is %s", c.Role, role)
	}
	return nil
}

// Valid returns a context that ends when the caller's key stops working.
func (c *Caller) Valid() context.Context { return c.valid }
