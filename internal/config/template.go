package config

import (
	"strings"
)

// A template is a value whose variables are not expanded yet. It has no empty
// literal, and no two literals in a row.
type template []part

// A part is a literal text, or an environment variable.
type part struct {
	variable   string // empty in a literal
	text       string // the literal, or the variable's default
	hasDefault bool
}

// userHome is the one variable that does not come from the environment.
const userHome = "userHome"

func literal(text string) template { return join(part{text: text}) }

func variable(name string) template { return template{{variable: name}} }

// join makes a template of any parts.
func join(parts ...part) template {
	var t template
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			t = append(t, part{text: text.String()})
			text.Reset()
		}
	}
	for _, p := range parts {
		if p.variable == "" {
			text.WriteString(p.text)
			continue
		}
		flush()
		t = append(t, p)
	}
	flush()
	return t
}

// head returns the literal text with which t begins, and whether that is all
// of t.
func (t template) head() (text string, whole bool) {
	if len(t) == 0 || t[0].variable != "" {
		return "", len(t) == 0
	}
	return t[0].text, len(t) == 1
}

// withHead returns t with other parts in place of its leading literal.
func (t template) withHead(parts ...part) template {
	if head, _ := t.head(); head != "" {
		t = t[1:]
	}
	return join(append(parts, t...)...)
}

// wholeBare matches the values in which our own file reads $NAME as a
// variable, so that a block pasted from Gemini CLI keeps its credentials.
var wholeBare = lazyRegexp(`^(Bearer )?\$[A-Z_][A-Z0-9_]*$`)

// String writes t in the syntax of our own file.
func (t template) String() string {
	var b strings.Builder
	for i, p := range t {
		switch text := strings.ReplaceAll(p.text, "${", "$${"); {
		case p.hasDefault:
			b.WriteString("${" + p.variable + ":-" + p.text + "}")
		case p.variable != "":
			b.WriteString("${" + p.variable + "}")
		case len(t) == 1 && wholeBare().MatchString(text):
			b.WriteString(strings.Replace(text, "$", "${$}", 1))
		case i < len(t)-1 && strings.HasSuffix(text, "$"):
			b.WriteString(text[:len(text)-1] + "${$}")
		default:
			b.WriteString(text)
		}
	}
	return b.String()
}
