package policy

import (
	"slices"
	"strings"
)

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

// A nameGlob matches tools or prompts. Its server and its name are matched
// apart, so that no * can run from one into the other.
type nameGlob struct {
	text         string
	server, name string // server is "" if the glob is a bare name
	exposed      bool   // it has the form ext_server_name
}

func newNameGlobs(texts []string) (globs []nameGlob) {
	for _, text := range texts {
		g := nameGlob{text: text}
		if rest, ok := strings.CutPrefix(text, exposedPrefix); ok {
			g.exposed = true
			if g.server, g.name, ok = strings.Cut(rest, "_"); !ok {
				g.server, g.name = cutAfterStar(rest)
			}
		} else if server, name, ok := strings.Cut(text, "/"); ok {
			g.server, g.name = server, name
		}
		globs = append(globs, g)
	}
	return globs
}

// cutAfterStar splits what has no underscore, so that git* is git*_*.
func cutAfterStar(text string) (server, name string) {
	if i := strings.IndexByte(text, '*'); i >= 0 {
		return text[:i+1], text[i:]
	}
	return text, ""
}

func (g *nameGlob) fit(t *Target) fit {
	if g.server != "" && Match(g.server, t.Server) {
		name := t.Name
		if g.exposed {
			_, name, _ = strings.Cut(strings.TrimPrefix(t.Exposed, exposedPrefix), "_")
		}
		switch {
		case Match(g.name, name):
			return surely
		case g.exposed && Match(g.name, t.Name):
			return maybe // the exposed name was cut or respelled
		}
	}
	switch own := Match(g.text, t.Name); {
	case own && g.server == "" && !g.exposed:
		return surely
	case own || g.exposed && Match(g.text, t.Exposed):
		return maybe // part of its own name looks like a server's
	}
	return no
}

// touches is false if nothing on the server surely fits.
func (g *nameGlob) touches(server string) bool { return g.server == "" || Match(g.server, server) }
