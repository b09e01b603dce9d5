package gateway

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

// Rules are all that governs a workspace's requests. They never change; new ones
// take their place.
type Rules struct {
	Policy        *policy.Policy
	Members       map[string]identity.Member
	Limits        config.Limits
	KeepArguments bool
}

// Subject returns a key's holder as the policy sees it.
func (r *Rules) Subject(k *identity.Key) policy.Subject {
	m := r.Members[k.Member]
	return policy.Subject{
		Name: k.Holder(), Key: k.Root(), Groups: slices.Concat(m.Groups, k.Groups),
		Toolsets: slices.DeleteFunc([]string{m.Toolset, k.Toolset}, func(name string) bool { return name == "" }),
	}
}

// A ruling is the rules, and what has been worked out from them.
type ruling struct {
	Rules
	standings sync.Map     // by key ID
	views     sync.Map     // by *policy.Reach
	known     atomic.Int64 // standings
}

// maxStandings is where a ruling starts afresh, since workloads come and go without end.
const maxStandings = 20_000

// A standing is the rules as they apply to one key.
type standing struct {
	*policy.Access
	*view
	rules *Rules
	limit limit.Limit
}

// SetRules puts rules in force, and tells the clients whose lists they change.
func (g *Gateway) SetRules(rules Rules) {
	next := &ruling{Rules: rules}
	if before := g.rules.Swap(next); before != nil {
		g.watchers.rulesChanged(before, next)
	}
}

// Rules returns those in force.
func (g *Gateway) Rules() *Rules { return &g.rules.Load().Rules }

func (g Guest) standing() *standing { return g.Gateway.rules.Load().standingOf(&g.Key.Key) }

func (r *ruling) standingOf(k *identity.Key) *standing {
	if known, ok := r.standings.Load(k.ID); ok {
		return known.(*standing)
	}
	if r.known.Add(1)%maxStandings == 0 {
		r.standings.Clear()
		r.views.Clear()
	}
	access := r.Policy.For(r.Subject(k))
	shared, _ := r.views.LoadOrStore(access.Reach, &view{reach: access.Reach})
	s := &standing{access, shared.(*view), &r.Rules, k.Limit.Or(r.Limits.Key)}
	r.standings.Store(k.ID, s)
	return s
}
