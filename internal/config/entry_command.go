package config

import (
	"cmp"
	"slices"
	"strings"
)

func (r *reader) readCommand(e *entry, n *node) {
	command, args := commandWords(*n.get("command"), r.scalars(n.get("args")))
	e.Command = fromHome(r.template(command))
	inShell := isShell(command.text)
	for i, arg := range args {
		if !r.ours && inShell && i > 0 && scriptFlag().MatchString(args[i-1].text) {
			e.Args = append(e.Args, r.script(arg, e.Env))
		} else {
			e.Args = append(e.Args, r.template(arg))
		}
		inShell = inShell || isShell(arg.text) // as in docker run IMAGE sh -c
	}
	if e.Command == nil {
		r.fail(n, `"command" must be text`)
	}
	if remote, ok := remoteArguments(e); ok {
		r.readRemote(e, cmp.Or(n.get("args"), n), remote)
		return
	}
	e.Dir = r.path(n.get("cwd"))
	if e.Dir == nil {
		e.Dir = literal(r.dir)
	}
	e.Shared = r.flag(n.get("shared"))
	e.Roots = r.flag(n.get("roots"))
}

var plainCommandLine = lazyRegexp(`^[\w.-]+ [^"'|&;<>]+$`)

// commandWords tidies a command as people type it: with spaces around it, or
// as a whole line such as "npx -y server". A path that has a space stays whole.
func commandWords(command node, args []*node) (*node, []*node) {
	command.text = strings.TrimSpace(command.text)
	if len(args) == 0 && plainCommandLine().MatchString(command.text) {
		words := strings.Fields(command.text)
		command.text = words[0]
		for _, word := range words[1:] {
			args = append(args, &node{kind: scalar, line: command.line, text: word})
		}
	}
	return &command, args
}

// program returns the name of the program at path, on any system.
func program(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func isShell(path string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ash", "ksh", "fish"}, program(path))
}

var (
	scriptFlag = lazyRegexp(`^-[a-z]*c$`)
	assignment = lazyRegexp(`(?:^|[;&|({\n]|\b(?:export|local|do|then) )\s*(\w+)=(\S?\S?\S?\w*)|\b(?:for|read(?: -r)?) (\w+)`)
)

// script reads a shell script in a client's file, which has no way to escape a
// variable. Those that the script or the entry's env sets are the shell's.
func (r *reader) script(n *node, env map[string]template) template {
	own := map[string]bool{}
	for _, m := range assignment().FindAllStringSubmatch(n.text, -1) {
		passedOn := m[1] != "" && strings.Trim(m[2], `"'${`) == m[1] // TOKEN=${TOKEN} server
		own[m[1]+m[3]] = !passedOn
	}
	d := r.dialect
	if d == unknownDialect {
		d = bracesDialect
	}
	return r.scan(n, d, func(name string) bool {
		_, set := env[name]
		return set || own[name]
	})
}

func (r *reader) environment(n *node) map[string]template {
	env := map[string]template{}
	if names := n.get("env_vars"); r.expect(names, list, "a list") {
		for _, item := range names.items {
			name := r.variableName(cmp.Or(item.get("name"), item))
			env[name] = variable(name)
		}
	}
	for _, member := range r.members(n.get("env")) {
		switch {
		case member.key == "" || strings.ContainsAny(member.key, "=\x00"):
			r.fail(member, `a name in "env" is not valid; write NAME: value`)
		case member.kind == blank:
			r.fail(member, `%s in "env" has no value; write "" for an empty one`, quoteKey(member.key))
		case member.kind != null:
			env[member.key] = r.template(member)
		}
	}
	return env
}
