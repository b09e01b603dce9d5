package config

import (
	"slices"
	"strings"
)

// launcherWords may stand before mcp-remote in a command that runs it.
var launcherWords = []string{
	"cmd", "/c", "/d", "/s", "npx", "bunx", "pnpx", "pnpm", "yarn", "npm", "bun", "dlx", "exec", "x",
	"-y", "--yes", "-q", "--quiet", "--silent", "--bun", "--",
}

// remoteArguments returns the arguments that the entry gives to mcp-remote, if
// that is what it runs.
func remoteArguments(e *entry) ([]template, bool) {
	words := append([]template{e.Command}, e.Args...)
	for i := 0; i < len(words); i++ {
		word := words[i].String()
		if i == 0 || !strings.HasPrefix(word, "@") && len(word) > len("/c") {
			word = program(word)
		}
		switch name, _, _ := strings.Cut(strings.ToLower(word), "@"); {
		case name == "mcp-remote":
			return words[i+1:], true
		case i > 0 && (name == "-p" || name == "--package"):
			i++
		case !slices.Contains(launcherWords, name) && !strings.HasPrefix(name, "--package="):
			return nil, false
		}
	}
	return nil, false
}

// readRemote turns an entry that runs mcp-remote into one for its URL. The
// options that steer mcp-remote's own sign-in and logging do not apply.
func (r *reader) readRemote(e *entry, at *node, args []template) {
	e.Command, e.Args, e.Headers = nil, nil, map[string]template{}
	for i := 0; i < len(args); i++ {
		word, _ := args[i].head()
		if !strings.HasPrefix(word, "-") {
			if e.URL == nil {
				e.URL = args[i]
			}
			continue
		}
		option, rest, joined := strings.Cut(word, "=")
		if option == "--header-file" {
			r.fail(at, `mcp-remote's --header-file is not read; give each header as --header "Name: ${VARIABLE}"`)
		}
		if !slices.Contains([]string{"--header", "--ignore-tool", "--transport"}, option) {
			continue
		}
		value := args[i].withHead(part{text: rest})
		if !joined {
			i++
			if i == len(args) {
				r.fail(at, "mcp-remote's %s needs a value", option)
				return
			}
			value = args[i]
		}
		switch head, whole := value.head(); option {
		case "--header":
			name, rest, ok := strings.Cut(head, ":")
			if !ok {
				r.fail(at, `mcp-remote's --header takes "Name: value"`)
			}
			r.setHeader(e.Headers, at, name, value.withHead(part{text: strings.TrimLeft(rest, " ")}))
		case "--ignore-tool":
			if !whole {
				r.fail(at, "mcp-remote's --ignore-tool cannot hold a variable")
			}
			e.Exclude = append(e.Exclude, head)
		case "--transport":
			if strings.HasPrefix(head, "sse") {
				e.Type = "sse"
			}
		}
	}
	if e.URL == nil {
		r.fail(at, "mcp-remote needs a URL")
	}
}
