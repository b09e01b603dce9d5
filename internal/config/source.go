package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// A Source is a file to load.
type Source struct {
	Path string
	// Self holds this gateway's base URLs, such as "http://127.0.0.1:8080".
	Self []string
}

// Load reads the file. A fault in it reads "file:line: cause" and quotes no
// value. The error matches [io/fs.ErrNotExist] only if the file itself is
// missing.
func (s Source) Load() (*Config, error) { return s.load(snapshot{}) }

func (s Source) load(files snapshot) (*Config, error) {
	f, err := open(s.Path, files)
	if err != nil {
		return nil, err
	}
	cfg, err := f.settings()
	if err != nil {
		return nil, err
	}
	if err := s.workspaces(f, cfg); err != nil {
		return nil, err
	}
	return cfg, nil
}

// servers resolves the file's top-level entries.
func (s Source) servers(f *file) (servers []resolved, skipped []string, err error) {
	members, err := f.serverMembers()
	if err != nil {
		return nil, nil, err
	}
	return s.resolveAll(f, members)
}

// resolveAll resolves entries, in their order, and sets aside those that point
// at this gateway.
func (s Source) resolveAll(f *file, members []*node) (servers []resolved, skipped []string, err error) {
	taken := map[string]*node{}
	for _, member := range members {
		e := f.entry(member)
		if e.fault != nil && f.ours {
			return nil, nil, e.fault
		}
		server := f.resolve(e)
		if s.isSelf(server) {
			skipped = append(skipped, e.name+" is skipped because it points at this gateway")
			continue
		}
		if first := taken[e.name]; first != nil {
			return nil, nil, f.errorAt(member, "this server and the one on line %d would both be named %q; rename one", first.line, e.name)
		}
		taken[e.name] = member
		servers = append(servers, server)
	}
	return servers, skipped, nil
}

// isSelf reports whether serving server would have the gateway call itself.
// It looks past a missing variable, since the client's key is often one.
func (s Source) isSelf(server resolved) bool {
	if program(server.Command) == "mcp-gateway" {
		return slices.ContainsFunc(server.entry.Args, func(arg template) bool { return arg.String() == "stdio" })
	}
	u, err := egress.ParseURL(server.URL)
	return err == nil && slices.ContainsFunc(s.Self, func(self string) bool {
		base, err := url.Parse(self)
		return err == nil && socketOf(base) == socketOf(u) &&
			strings.HasPrefix(u.Path+"/", strings.TrimSuffix(base.Path, "/")+"/mcp/")
	})
}
