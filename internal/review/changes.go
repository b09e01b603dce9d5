package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Review is what waits at one server.
type Review struct {
	Server  string   `json:"server"`
	Digest  string   `json:"digest" doc:"Changes whenever the changes do. Give it when approving, to approve only what was seen."`
	Changes []Change `json:"changes"`

	sheets map[store.PinsKey]*sheet
}

// A Change is one definition that waits.
type Change struct {
	Kind       string `json:"kind" enum:"tool,prompt,instructions"`
	Name       string `json:"name,omitempty"`
	Effect     string `json:"effect" enum:"withheld,frozen,callable" doc:"Withheld is not listed. Frozen is listed as approved, and refuses calls. Callable is listed as approved, and works."`
	HiddenText bool   `json:"hidden_text,omitempty" doc:"It has characters that people cannot see. The diff shows them as escapes."`
	Diff       string `json:"diff" doc:"A unified diff from the approved definition."`
}

// Errors of Approve.
var (
	ErrNothingWaits = errors.New("nothing of that server waits for review")
	ErrOutdated     = errors.New("the server's changes are no longer the ones that you saw; look at them again")
)

// Waiting returns each server's waiting changes, in order of name. If server is
// not "", only that one counts.
func (p *Pins) Waiting(ctx context.Context, server string) ([]*Review, error) {
	return p.waiting(ctx, server, func(key store.PinsKey) ([]byte, error) { return p.Store.Pins(ctx, key) })
}

// WaitingServers returns the names of the servers that Waiting would.
func (p *Pins) WaitingServers(ctx context.Context) (names []string, err error) {
	keys, err := p.Store.WaitingPins(ctx, p.Workspace)
	for _, key := range keys {
		names = append(names, key.Server)
	}
	return slices.Compact(names), err
}

func (p *Pins) waiting(ctx context.Context, server string, read func(store.PinsKey) ([]byte, error)) ([]*Review, error) {
	keys, err := p.Store.WaitingPins(ctx, p.Workspace)
	if err != nil {
		return nil, err
	}
	reviews := []*Review{}
	for _, key := range keys {
		if server != "" && key.Server != server {
			continue
		}
		stored, err := read(key)
		if err != nil {
			return nil, err
		}
		s, err := decode(stored)
		if err != nil {
			return nil, err
		}
		if s.waiting() == 0 { // it has just been approved or taken back
			continue
		}
		if len(reviews) == 0 || reviews[len(reviews)-1].Server != key.Server {
			reviews = append(reviews, &Review{Server: key.Server, sheets: map[store.PinsKey]*sheet{}})
		}
		reviews[len(reviews)-1].add(key, s)
	}
	return reviews, nil
}

func (r *Review) add(at store.PinsKey, s *sheet) {
	r.sheets[at] = s
	digest := sha256.New()
	fmt.Fprint(digest, r.Digest, at.Address)
	for _, key := range slices.Sorted(maps.Keys(s.Pins)) {
		for _, v := range s.Pins[key].Waiting {
			fmt.Fprintf(digest, "%q%s", key, v.Definition)
			r.Changes = append(r.Changes, describe(key, s.Pins[key], v))
		}
	}
	r.Digest = fmt.Sprintf("%.12x", digest.Sum(nil))
}

func describe(key string, p *pin, v *variant) Change {
	c, before := Change{Effect: "withheld", HiddenText: hasHiddenText(v.Definition)}, ""
	c.Kind, c.Name, _ = strings.Cut(key, " ")
	if approved := p.standing(slices.Min(v.For)); approved != nil { // everyone sorts first
		c.Effect, before = "callable", readable(approved.Definition)
		if changesUse(approved.Definition, v.Definition) {
			c.Effect = "frozen"
		}
	}
	c.Diff = udiff.Unified("approved", "offered", before, readable(v.Definition))
	return c
}

// readable returns a definition in lines, with nothing hidden.
func readable(definition wire.Value) string {
	if wire.IsString(definition) {
		return hidden.Reveal(strings.ReplaceAll(wire.Text(definition), `\u`, `\\u`)) + "\n"
	}
	return hidden.JSON(definition) + "\n"
}

// Approve accepts all that waits at a server, and returns what that was. If
// digest is not "", it must be the review's.
func (p *Pins) Approve(ctx context.Context, tx *store.Tx, server, digest string) (*Review, error) {
	reviews, err := p.waiting(ctx, server, tx.Pins)
	switch {
	case err != nil:
		return nil, err
	case len(reviews) == 0 || server == "":
		return nil, ErrNothingWaits
	case digest != "" && digest != reviews[0].Digest:
		return nil, ErrOutdated
	}
	for key, s := range reviews[0].sheets {
		for _, pin := range s.Pins {
			for len(pin.Waiting) > 0 {
				pin.approve(pin.Waiting[len(pin.Waiting)-1])
			}
		}
		if err := save(tx, key, s); err != nil {
			return nil, err
		}
	}
	return reviews[0], nil
}

// Summary names the changed definitions.
func (r *Review) Summary() string {
	var keys []string
	for _, c := range r.Changes {
		keys = append(keys, c.Kind+" "+c.Name)
	}
	return summary(keys)
}
