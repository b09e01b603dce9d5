package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/version"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Description is what a client learns in the handshake.
type Description struct {
	Capabilities wire.Object
	Instructions string
}

// cachedDescription is the part of /mcp's description that follows from a snapshot.
type cachedDescription struct {
	of       *catalog.Snapshot
	features features
	text     string
}

// maxInstructions bounds the servers' instructions on /mcp, which all go into a
// model's context. Each server gets an equal share of it.
const maxInstructions = 256 << 10

const ownInstructions = "This gateway serves several MCP servers. A tool named ext_SERVER_TOOL belongs to that server. " +
	"If a tool is missing or fails, call " + statusToolName + " to learn why."

// Describe says what the client's servers can do.
func (c *Client) Describe(ctx context.Context) Description {
	if !c.namespaced() {
		return c.describeOne(ctx)
	}
	servers := c.Gateway.Fleet
	servers.Settle(ctx, c.Caller)
	v := c.standing().view
	snapshot := v.snapshot(servers.Snapshot(&fleet.Client{Caller: c.Caller}))
	d := v.description.Load()
	if d == nil || d.of != snapshot {
		d = describeAll(snapshot)
		v.description.Store(d)
	}
	all := d.features
	// A handshake is not repeated, so it must allow for a server that has yet to answer.
	if slices.ContainsFunc(servers.Servers(), func(s *fleet.Server) bool { return !s.Known() && c.sees(s) }) {
		all.assumeCore()
	}
	text := ownInstructions
	failing := c.failing()
	if broken := slices.DeleteFunc(slices.Clone(failing), (*fleet.Server).NeedsLogin); len(broken) > 0 {
		text += fmt.Sprintf(" When this connection began, these servers were failing: %s.", strings.Join(names(broken), ", "))
	}
	if locked := slices.DeleteFunc(failing, func(s *fleet.Server) bool { return !s.NeedsLogin() }); len(locked) > 0 {
		text += fmt.Sprintf(" These servers need the user to log in, which %s arranges: %s.", loginToolName, strings.Join(names(locked), ", "))
	}
	return Description{all.capabilities(), text + d.text}
}

// quoteLines keeps one server from speaking as another, or as the gateway.
var quoteLines = strings.NewReplacer("\r\n", "\n> ", "\n", "\n> ", "\r", "\n> ", "\u0085", "\n> ", "\u2028", "\n> ", "\u2029", "\n> ")

func describeAll(snapshot *catalog.Snapshot) *cachedDescription {
	d := &cachedDescription{of: snapshot}
	d.features.lists[wire.Tools] = true
	var instructed []*catalog.Listing
	for _, l := range snapshot.Listings {
		d.features.add(l)
		if strings.TrimSpace(l.Info.Instructions) != "" {
			instructed = append(instructed, l)
		}
	}
	var text strings.Builder
	for _, l := range instructed {
		own := strings.TrimSpace(l.Info.Instructions)
		if share := maxInstructions / len(instructed); len(own) > share {
			own = strings.ToValidUTF8(own[:share], "") + " [cut]"
		}
		fmt.Fprintf(&text, "\n\nServer %q says of itself (here its tools begin with ext_%s_):\n> %s", l.Server, l.Server, quoteLines.Replace(own))
	}
	d.text = text.String()
	return d
}

func (c *Client) describeOne(ctx context.Context) Description {
	var f features
	s := c.server(c.Server)
	if s == nil {
		return Description{}
	}
	s.Settle(ctx)
	if l := c.listing(s); l != nil {
		f.add(l)
		return Description{f.capabilities(), l.Info.Instructions}
	}
	f.assumeCore()
	return Description{f.capabilities(), c.withLogin(s.Unavailable()).Error()}
}

// Identity returns the serverInfo that a client sees.
func (c *Client) Identity() wire.Value {
	if s := c.server(c.Server); s != nil {
		if l := c.listing(s); l != nil && l.Identity != nil {
			return l.Identity
		}
	}
	return version.Implementation()
}
