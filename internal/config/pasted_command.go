package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/shlex"
)

var (
	addCommand = lazyRegexp(`^\s*(?:#.*\n\s*)*(?:[$>] +)?(?:(?:claude|gemini|codex) +mcp|npx|bunx|mcp-remote)\s`)
	continued  = lazyRegexp("[\\\\^`][ \t]*\n") // as in sh, cmd.exe and PowerShell
	// substitution is a command or a variable that a shell would have replaced. A URL's %AB% is none.
	substitution = lazyRegexp("\\$\\(|`|\\$env:|%[A-F]?[G-Z_][A-Z0-9_]*%")
)

// pastedCommands reads a command from each line. It runs none.
func pastedCommands(text string) (all []Pasted, err error) {
	for line := range strings.Lines(continued().ReplaceAllString(text, " ")) {
		words, err := shlex.Split(strings.TrimLeft(line, "$> \t"))
		switch {
		case err != nil:
			return nil, errors.New("a quote in the command is not closed")
		case len(words) == 0:
			continue
		case substitution().MatchString(line):
			return nil, errors.New("the command holds a variable or another command; put the value in its place")
		}
		n, err := commandEntry(words)
		if err != nil {
			return nil, err
		}
		all = append(all, pastedEntry(n))
	}
	if all == nil {
		return nil, errNoServer
	}
	return all, nil
}

// commandEntry returns the entry that a command stands for, or would write.
func commandEntry(words []string) (*node, error) {
	switch {
	case len(words) < 3 || words[1] != "mcp":
		return mappingOf("", runs(words)...), nil
	case words[2] == "add":
		return addedEntry(words[3:])
	}
	return nil, errors.New("only `mcp add` is read; of `mcp add-json`, paste the JSON alone")
}

// addedEntry reads the arguments of Claude Code's, Gemini CLI's or Codex's `mcp add`.
func addedEntry(words []string) (*node, error) {
	var plain []string
	var members []*node
	headers := mappingOf("headers")
	// After the name, a word that is no URL begins a command, whose options are its own.
	for len(words) > 0 && (len(plain) < 2 || strings.Contains(plain[1], "://")) {
		option, value, joined := strings.Cut(words[0], "=")
		if !strings.HasPrefix(option, "-") {
			plain, words = append(plain, words[0]), words[1:]
			continue
		}
		words = words[1:]
		switch {
		case option == "--" || option == "--trust":
			continue
		case !joined && len(words) == 0:
			return nil, errors.New("the command's last option has no value")
		case !joined:
			value, words = words[0], words[1:]
		}
		switch option {
		case "--url":
			plain = append(plain, value)
		case "-H", "--header":
			name, value, ok := strings.Cut(value, ":")
			if !ok || headers.add(strings.TrimSpace(name), 1, scalarOf("", strings.TrimSpace(value))) != nil {
				return nil, errors.New(`each --header must be like "Name: value", and no name can come twice`)
			}
		case "--bearer-token-env-var":
			members = append(members, scalarOf("bearer_token_env_var", value))
		case "--include-tools", "--exclude-tools":
			members = append(members, listOf(strings.TrimSuffix(option[2:], "-tools")+"Tools", value))
		case "-t", "--transport", "--type", "-s", "--scope", "-e", "--env", "--timeout", "--description":
		default:
			return nil, fmt.Errorf("the gateway has no use for the option %s; take it out", quoteKey(option))
		}
	}
	if len(plain) >= 2 && !strings.Contains(plain[1], "://") {
		return mappingOf(plain[0], append(members, runs(slices.Concat(plain[1:], words))...)...), nil
	} else if len(plain) != 2 {
		return nil, errors.New("the command must give one name and then one URL, with quotes around each header")
	}
	return mappingOf(plain[0], append(members, scalarOf("url", plain[1]), headers)...), nil
}

// runs returns the members of an entry that runs a command line.
func runs(words []string) []*node {
	return []*node{scalarOf("command", words[0]), listOf("args", words[1:]...)}
}

func scalarOf(key, text string) *node { return &node{kind: scalar, key: key, text: text} }

func listOf(key string, texts ...string) *node {
	n := &node{kind: list, key: key}
	for _, text := range texts {
		n.items = append(n.items, scalarOf("", text))
	}
	return n
}

func mappingOf(key string, members ...*node) *node {
	n := &node{kind: mapping, key: key}
	for _, member := range members {
		_ = n.add(member.key, 1, member) // of an option that is given twice, one is enough
	}
	return n
}
