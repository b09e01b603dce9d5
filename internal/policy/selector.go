package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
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

func (s Selector) check() error {
	for i, glob := range s.Servers {
		if strings.Trim(glob, "abcdefghijklmnopqrstuvwxyz0123456789-*") != "" {
			return invalid.Field(fmt.Sprintf("servers[%d]", i), "can match no server, whose names hold only a-z, 0-9 and -")
		}
	}
	return cmp.Or(checkList("servers", s.Servers), checkList("tools", s.Tools),
		checkList("prompts", s.Prompts), checkList("resources", s.Resources))
}

// A Target is what a request would use.
type Target struct {
	Kind    wire.Kind
	Server  string
	Name    string // the server's own name, URI or URI template
	Exposed string // a tool's or prompt's namespaced name, whichever door the request came by
	Hints   Hints
}

func (t *Target) isResource() bool { return t.Kind >= wire.Resources }

// Hints are what a tool's annotations claim.
type Hints struct{ ReadOnly, Destructive, Idempotent, OpenWorld bool }

var hintNames = [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

func (h Hints) values() [len(hintNames)]bool {
	return [...]bool{h.ReadOnly, h.Destructive, h.Idempotent, h.OpenWorld}
}

// HintsOf reads a tool's annotations. A hint that is absent or malformed has the
// schema's default. Two of those defaults concern only tools that write, so a
// read-only tool is idempotent and not destructive unless it says otherwise.
func HintsOf(annotations wire.Value) Hints {
	o := wire.Members(annotations)
	hint := func(name string, otherwise bool) bool {
		v := string(o.Get(name))
		return v == "true" || v != "false" && otherwise
	}
	readOnly := hint("readOnlyHint", false)
	return Hints{readOnly, hint("destructiveHint", !readOnly), hint("idempotentHint", readOnly), hint("openWorldHint", true)}
}

// Match reports whether name fits pattern, in which * stands for any text.
func Match(pattern, name string) bool {
	piece, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return name == piece
	}
	name, ok := strings.CutPrefix(name, piece)
	for ok {
		if piece, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, piece)
		}
		_, name, ok = strings.Cut(name, piece)
	}
	return false
}

func matchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// A fit says how well a target matches. Servers choose their names and interpret
// their URIs, so some match only on one reading. That is enough to restrict a
// request, and never enough to admit it.
type fit int

const (
	no fit = iota
	maybe
	surely
)

// exposedPrefix starts every namespaced name.
const exposedPrefix = "ext_"

// A nameGlob matches tools or prompts.
type nameGlob struct {
	text         string
	server, name string // if it has the form server/name
	exposed      bool
}

func newNameGlobs(texts []string) (globs []nameGlob) {
	for _, text := range texts {
		if server, name, ok := strings.Cut(text, "/"); ok && server != "" {
			globs = append(globs, nameGlob{text: text, server: server, name: name})
		} else {
			globs = append(globs, nameGlob{text: text, exposed: strings.HasPrefix(text, exposedPrefix)})
		}
	}
	return globs
}

func (g *nameGlob) fit(t *Target) fit {
	switch {
	case g.server != "" && Match(g.server, t.Server) && Match(g.name, t.Name), g.exposed && Match(g.text, t.Exposed):
		return surely
	case g.exposed && g.touches(t.Server) && Match(g.text, exposedPrefix+t.Server+"_"+t.Name):
		return maybe // the exposed name was cut or respelled
	case !Match(g.text, t.Name):
		return no
	case g.server != "" || g.exposed:
		return maybe // its own name looks like another server's
	}
	return surely
}

// touches is false if the glob surely fits nothing on the server.
func (g *nameGlob) touches(server string) bool {
	if g.exposed {
		start, _, _ := strings.Cut(g.text[len(exposedPrefix):], "*")
		start, _, whole := strings.Cut(start, "_")
		return start == server || !whole && strings.HasPrefix(server, start)
	}
	return g.server == "" || Match(g.server, server)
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
