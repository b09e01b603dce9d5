package config

import (
	"os"
	"path/filepath"
	"strings"
)

// A dialect is one way of writing variables. All but the first have the forms
// in braces; they differ in when a bare $NAME is a variable rather than part
// of a password.
type dialect int

const (
	noVariables    dialect = iota // Codex names variables in keys of their own
	bracesDialect                 // never
	gatewayDialect                // when it is the whole value; has escapes too
	unknownDialect                // when it is a word in capitals
	geminiDialect                 // when it is a word, or in capitals, or set
)

var (
	clientReference  = lazyRegexp(`\$\{[^{}]*\}|\$\{\w+:-[^{}]*\$\{|\$[A-Za-z_]\w*`)
	gatewayReference = lazyRegexp(`\$\$\{|\$\{[^{}]*\}?|\$[A-Za-z_]\w*`)
	envForm          = lazyRegexp(`^\$\{(?:env:)?([A-Za-z_]\w*)(:-[^{}]*)?\}$`)
	editorForm       = lazyRegexp(`^\$\{[a-z][A-Za-z]+:[^-+=?\d]`)
	notWord          = lazyRegexp(`\W`)
)

// template reads a value that may hold variables.
func (r *reader) template(n *node) template { return r.scan(n, r.dialect, nil) }

// scan splits the text of n into literals and variables. A variable for which
// keep is true stays as it is written.
func (r *reader) scan(n *node, d dialect, keep func(name string) bool) template {
	text := r.text(n)
	if strings.ContainsRune(text, 0) {
		r.fail(n, "a value holds a NUL character")
	}
	if d == noVariables || !strings.Contains(text, "$") {
		return literal(text)
	}
	references := clientReference
	if d == gatewayDialect {
		references = gatewayReference
	}
	var parts []part
	end := 0
	for _, at := range references().FindAllStringIndex(text, -1) {
		written := text[at[0]:at[1]]
		p := part{text: written}
		if strings.Contains(written, "{") {
			p = r.braced(n, d, written)
		} else if d.expandsBare(text, at[0], written[1:]) {
			p = part{variable: written[1:]}
		}
		if p.variable != "" && keep != nil && !strings.HasPrefix(written, "${env:") && keep(p.variable) {
			p = part{text: written}
		}
		parts = append(parts, part{text: text[end:at[0]]}, p)
		end = at[1]
	}
	return join(append(parts, part{text: text[end:]})...)
}

// expandsBare reports whether the $name at text[at] is a variable.
func (d dialect) expandsBare(text string, at int, name string) bool {
	word := at == 0 || strings.ContainsRune(" =:/", rune(text[at-1]))
	capitals := name == strings.ToUpper(name)
	switch d {
	case gatewayDialect:
		return at <= len("Bearer ") && wholeBare().MatchString(text)
	case unknownDialect:
		return word && capitals
	case geminiDialect:
		return word || capitals || os.Getenv(name) != ""
	}
	return false
}

// braced reads one ${...}. What depends on the file's place becomes a literal.
func (r *reader) braced(n *node, d dialect, written string) part {
	switch written {
	case "$${":
		return part{text: "${"}
	case "${/}", "${pathSeparator}":
		return part{text: string(filepath.Separator)}
	case "${workspaceFolder}", "${workspaceRoot}", "${workspaceFolderBasename}":
		if r.workspace == "" {
			r.fail(n, "%s has no value in a file that belongs to no project; write the folder's path", written)
		}
		if strings.HasSuffix(written, "Basename}") {
			return part{text: filepath.Base(r.workspace)}
		}
		return part{text: r.workspace}
	}
	if m := envForm().FindStringSubmatch(written); m != nil {
		fallback, hasDefault := strings.CutPrefix(m[2], ":-")
		return part{variable: m[1], text: fallback, hasDefault: hasDefault}
	}
	if id, ok := strings.CutPrefix(written, "${input:"); ok && strings.HasSuffix(id, "}") {
		return r.input(strings.TrimSuffix(id, "}"))
	}
	switch {
	case d == gatewayDialect && written == "${$}":
		return part{text: "$"}
	case d == gatewayDialect:
		r.fail(n, "a ${ starts no variable; write ${NAME}, ${NAME:-default}, or $${ for the characters themselves")
	case strings.HasSuffix(written, "${"):
		r.fail(n, "a variable's default cannot hold another variable")
	case editorForm().MatchString(written):
		form, _, _ := strings.Cut(written, ":")
		r.fail(n, "%s:...} has a value only inside the client; use ${env:NAME}", form)
	}
	return part{text: written}
}

// input stands an environment variable in for what VS Code would ask the user.
func (r *reader) input(id string) part {
	fallback := r.inputs[id]
	if r.workspace != "" {
		fallback = strings.ReplaceAll(fallback, "${workspaceFolder}", r.workspace)
	}
	if strings.Contains(fallback, "${") {
		fallback = "" // better to ask for a value than to pass a variable on as one
	}
	name := "MCP_INPUT_" + strings.ToUpper(notWord().ReplaceAllString(id, "_"))
	r.inputIDs[name] = id
	return part{variable: name, text: fallback, hasDefault: fallback != ""}
}

// path reads a path. Unless it begins with a variable, the result is absolute.
func (r *reader) path(n *node) template {
	t := fromHome(r.template(n))
	if head, _ := t.head(); head != "" && !filepath.IsAbs(head) {
		t = t.withHead(part{text: r.dir + string(filepath.Separator) + head})
	}
	if path, whole := t.head(); whole && path != "" {
		return literal(filepath.Clean(path))
	}
	return t
}

// fromHome reads a leading ~ as the user's home directory.
func fromHome(t template) template {
	if head, whole := t.head(); whole && head == "~" || strings.HasPrefix(head, "~/") || strings.HasPrefix(head, `~\`) {
		return t.withHead(part{variable: userHome}, part{text: head[1:]})
	}
	return t
}

var identifier = lazyRegexp(`^[A-Za-z_]\w*$`)

func (r *reader) variableName(n *node) string {
	name := r.text(n)
	if !identifier().MatchString(name) {
		r.fail(n, "expected the name of an environment variable, not its value")
	}
	return name
}
