package store

import (
	"context"
	"errors"
)

var (
	errInUse = errors.New("another process has the store open; stop every gateway that uses it first")
	errTaken = errors.New("the store is being moved, or its secret key rotated; try again when that is done")
)

// writeAlone is Write for a store that no other process has open, or can open
// meanwhile. It may take as long as it needs. Afterwards the store must be closed.
func (s *Store) writeAlone(ctx context.Context, change func(*Tx) error) error {
	if !s.Shared() {
		if err := s.haveFileAlone(); err != nil {
			return err
		}
		return s.Write(ctx, change)
	}
	// It does not take the writers' lock, which would stall the gateways that make it give up.
	return s.write(unhurried(ctx), s.db, "secret_key_check", func(t *Tx) error {
		if err := t.haveDatabaseAlone(); err != nil {
			return err
		}
		if err := t.exec(`SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '1min'`); err != nil {
			return err
		}
		return change(t)
	})
}
