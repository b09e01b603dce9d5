// Package review pins what each server says to a model: its tools, prompts and
// instructions. A later change waits until an administrator has seen it, unless
// the server is one whose changes are accepted.
package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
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
	Accept          bool   // its changes need no review, unless they hide text
	Caller          string // the only one to whom the offer was made, or ""
}

// Command returns the command line that approves a server's changes.
func Command(workspace, server string) string {
	return "mcp-gateway review approve " + server + workspaceFlag(workspace)
}

// Advice says how a server's changes are seen and approved.
func Advice(workspace, server string) string {
	return fmt.Sprintf("An administrator sees the changes with `mcp-gateway review%s`, and approves them with `%s`.", workspaceFlag(workspace), Command(workspace, server))
}

func workspaceFlag(workspace string) string {
	if workspace == identity.DefaultWorkspace {
		return ""
	}
	return " --workspace " + workspace
}

// Screen returns an offer as clients may see it, and how many of the server's
// definitions wait for review. It pins what is seen for the first time, and
// records each change.
func (p *Pins) Screen(ctx context.Context, subject Subject, offer catalog.Offer) (shown catalog.Offer, waiting int, err error) {
	key := store.PinsKey{Workspace: p.Workspace, Server: subject.Server, Address: subject.Address}
	stored, err := p.Store.Pins(ctx, key)
	if err != nil {
		return shown, 0, err
	}
	s, err := screen(subject, offer, stored)
	if err == nil && s.changed { // nearly always nothing has, and nothing need be written
		err = p.Store.WriteInTurn(ctx, func(tx *store.Tx) error {
			latest, err := tx.Pins(key)
			if err == nil && !bytes.Equal(latest, stored) { // someone else has written meanwhile
				s, err = screen(subject, offer, latest)
			}
			if err != nil {
				return err
			}
			return errors.Join(p.record(tx, s, "accept", s.accepted), p.record(tx, s, "hold", s.held), save(tx, key, s.sheet))
		})
	}
	if err != nil {
		return shown, 0, err
	}
	return s.shown, s.waiting(), nil
}

// maxRecords bounds a server's records in an hour, since it may change without end.
const maxRecords = 60

func (p *Pins) record(tx *store.Tx, s *screening, decision string, changed []string) error {
	if len(changed) == 0 {
		return nil
	}
	if time.Since(s.Hour).Abs() >= time.Hour {
		s.Hour, s.Records = time.Now().UTC(), 0
	}
	detail := summary(changed)
	s.Records++
	if s.Records > maxRecords {
		return nil
	} else if s.Records == maxRecords {
		detail = fmt.Sprintf("It keeps changing, so no more of its changes are recorded until %s. %s", s.Hour.Add(time.Hour).Format(time.RFC3339), detail)
	}
	return p.Audit.AddWithin(tx, &audit.Record{
		Workspace: p.Workspace, Action: "server.changed", Server: s.Server, Decision: decision, Outcome: audit.OK, Detail: detail,
	})
}

// summary lists the keys of pins.
func summary(keys []string) string {
	slices.Sort(keys)
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(keys, ", "), " ,", ","))
}
