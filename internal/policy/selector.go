package policy

import (
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Selector picks tools, prompts and resources by globs. If it names none of
// the three kinds it picks them all, and otherwise only the kinds named.
type Selector struct {
	Servers   []string `json:"servers,omitempty" doc:"Globs for server names. The default is every server."`
	Tools     []string `json:"tools,omitempty" doc:"Globs of the form name, server/name or ext_server_name."`
	Prompts   []string `json:"prompts,omitempty" doc:"Globs of the form name, server/name or ext_server_name."`
	Resources []string `json:"resources,omitempty" doc:"Globs for URIs as their server spells them."`
}

// A selection is a Selector and annotations, ready to match.
type selection struct {
	servers   []string
	everyKind bool
	names     [2][]nameGlob // by wire.Tools and wire.Prompts
	uris      []uriGlob
	hints     []wantedHint // if any, only tools are selected
}

type wantedHint struct {
	index int
	value bool
}

func newSelection(s Selector, annotations map[string]bool) selection {
	c := selection{servers: s.Servers, everyKind: len(s.Tools)+len(s.Prompts)+len(s.Resources) == 0}
	c.names[wire.Tools], c.names[wire.Prompts] = newNameGlobs(s.Tools), newNameGlobs(s.Prompts)
	for _, text := range s.Resources {
		c.uris = append(c.uris, newURIGlob(text))
	}
	for i, name := range hintNames {
		if value, ok := annotations[name]; ok {
			c.hints = append(c.hints, wantedHint{i, value})
		}
	}
	return c
}

// A probe is a Target that is being matched, and normalises its URI at most once.
type probe struct {
	Target
	uri *readings
}

func (s *selection) fit(p *probe) (best fit) {
	if !s.onServer(p.Server) {
		return no
	}
	for _, want := range s.hints {
		if p.Kind != wire.Tools || p.Hints.values()[want.index] != want.value {
			return no
		}
	}
	switch {
	case s.everyKind:
		return surely
	case !p.isResource():
		for i := range s.names[p.Kind] {
			best = max(best, s.names[p.Kind][i].fit(&p.Target))
		}
		return best
	case p.uri == nil && s.uris != nil:
		p.uri = read(p.Name)
	}
	for _, g := range s.uris {
		best = max(best, g.fit(p.Name, p.uri))
	}
	return best
}

func (s *selection) onServer(server string) bool {
	return len(s.servers) == 0 || matchAny(s.servers, server)
}

// touches is false if nothing on the server surely fits.
func (s *selection) touches(server string) bool {
	touches := func(g nameGlob) bool { return g.touches(server) }
	return s.onServer(server) && (s.everyKind || s.uris != nil ||
		slices.ContainsFunc(s.names[wire.Tools], touches) || slices.ContainsFunc(s.names[wire.Prompts], touches))
}

// covers is true only if everything on the server surely fits.
func (s *selection) covers(server string) bool {
	return s.onServer(server) && s.everyKind && s.hints == nil
}

// resources says whether none, maybe some or surely all of the server's URIs fit.
func (s *selection) resources(server string) fit {
	switch {
	case !s.onServer(server) || s.hints != nil || !s.everyKind && s.uris == nil:
		return no
	case s.everyKind || slices.ContainsFunc(s.uris, func(g uriGlob) bool { return g.text == "*" }):
		return surely
	}
	return maybe
}
