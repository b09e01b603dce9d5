// Package review pins what each server says to a model: its tools, prompts and
// instructions. A later change waits until an administrator has seen it, unless
// the server is one whose changes are accepted.
package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Pins are those of one workspace. They live in the store alone, which other
// processes may share.
type Pins struct {
	Workspace string
	Store     *store.Store
	Audit     *audit.Log
}

// A Subject says whose offer is screened.
type Subject struct {
	Server, Address string
	Accept          bool // its changes need no review, unless they hide text
	Own             bool // the offer was made to one caller only
}

// Command returns the command line that approves a server's changes.
func Command(workspace, server string) string {
	command := "mcp-gateway review approve " + server
	if workspace != identity.DefaultWorkspace {
		command += " --workspace " + workspace
	}
	return command
}

// Screen returns an offer as clients may see it, and how many of the server's
// definitions wait for review. It pins what is seen for the first time, and
// records each change.
func (p *Pins) Screen(ctx context.Context, subject Subject, offer catalog.Offer) (shown catalog.Offer, waiting int, err error) {
	key := store.PinsKey{Workspace: p.Workspace, Server: subject.Server, Address: subject.Address}
	screen := func(stored []byte, err error) (*screening, error) {
		s := &screening{accept: subject.Accept, own: subject.Own}
		if s.sheet, err = decode(stored, err); err == nil {
			shown = s.run(offer)
			waiting = s.waiting()
		}
		return s, err
	}
	// Nearly always nothing has changed, and nothing need be written.
	if s, err := screen(p.Store.Pins(ctx, key)); err != nil || !s.changed {
		return shown, waiting, err
	}
	err = p.Store.Write(ctx, func(tx *store.Tx) error {
		s, err := screen(tx.Pins(key))
		if err != nil {
			return err
		}
		return errors.Join(save(tx, key, s.sheet), p.record(tx, key, "accept", s.accepted), p.record(tx, key, "hold", s.held))
	})
	return shown, waiting, err
}

func (p *Pins) record(tx *store.Tx, key store.PinsKey, decision string, changed []string) error {
	if len(changed) == 0 {
		return nil
	}
	return p.Audit.AddWithin(tx, &audit.Record{
		Workspace: p.Workspace, Action: "server.changed", Server: key.Server, Decision: decision, Outcome: audit.OK, Detail: summary(changed),
	})
}

// summary lists the keys of pins.
func summary(keys []string) string {
	slices.Sort(keys)
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(keys, ", "), " ,", ","))
}

func decode(stored []byte, err error) (*sheet, error) {
	s := &sheet{Seen: map[string]bool{}, Pins: map[string]*pin{}}
	if errors.Is(err, store.ErrNotFound) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	return s, json.Unmarshal(stored, s, wire.AsSent)
}

func save(tx *store.Tx, key store.PinsKey, s *sheet) error {
	encoded, err := json.Marshal(s, wire.AsSent)
	if err != nil {
		return err
	}
	return tx.SavePins(key, s.waiting(), encoded)
}
