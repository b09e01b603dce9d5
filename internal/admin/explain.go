package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Trial is a request to explain without making it.
type Trial struct {
	Caller    string     `json:"caller,omitempty" doc:"A member, or a key's ID or name. Without one, the caller has no name, groups or toolset."`
	Groups    []string   `json:"groups,omitempty" doc:"In addition to the caller's."`
	Server    string     `json:"server,omitempty" doc:"With it, the name below is the server's own. Without it, the name is as on /mcp, or server/name."`
	Tool      string     `json:"tool,omitempty"`
	Prompt    string     `json:"prompt,omitempty" doc:"Instead of tool."`
	Resource  string     `json:"resource,omitempty" doc:"A URI, instead of tool."`
	Arguments wire.Value `json:"arguments,omitempty" doc:"A JSON object."`
}

// TestPolicy says what would become of a request, and why.
func (s *Scope) TestPolicy(ctx context.Context, t Trial) (e gateway.Explanation, err error) {
	kind, field, name := wire.Tools, "tool", cmp.Or(t.Tool, t.Prompt, t.Resource)
	if t.Prompt != "" {
		kind, field = wire.Prompts, "prompt"
	} else if t.Resource != "" {
		kind, field = wire.Resources, "resource"
	}
	if name == "" || name != t.Tool+t.Prompt+t.Resource {
		return e, invalid.Field("tool", "give exactly one of tool, prompt and resource")
	}
	key, err := s.findCaller(t.Caller)
	if err = cmp.Or(checkArguments(t.Arguments), err, identity.CheckGroups(t.Groups)); err != nil {
		return e, err
	}
	key.Groups = slices.Concat(key.Groups, t.Groups)
	if server, own, ok := strings.Cut(name, "/"); ok && t.Server == "" && kind != wire.Resources && !strings.HasPrefix(name, "ext_") {
		t.Server, name = server, own
	}
	e, found := s.Gateway.Explain(ctx, &key, kind, t.Server, name, t.Arguments)
	switch {
	case found:
		return e, nil
	case t.Server != "":
		return e, invalid.Field("server", "the workspace has no server %.64q", t.Server)
	}
	return e, invalid.Field(field, "%.128q belongs to no server of the workspace; give it as /mcp lists it, or name its server", name)
}

// checkArguments refuses what /mcp would, before any rule sees it.
func checkArguments(arguments wire.Value) error {
	if len(arguments) == 0 || string(arguments) == "null" {
		return nil
	} else if !wire.IsObject(arguments) || !jsontext.Value(arguments).IsValid() {
		return invalid.Field("arguments", "they must be a JSON object, with no key twice")
	} else if _, err := wire.ParseStrict(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"m","params":{"arguments":%s}}`, arguments)); err != nil {
		return invalid.Field("arguments", "%s", err.Message)
	}
	return nil
}

func (s *Scope) findCaller(name string) (identity.Key, error) {
	if _, isMember := s.Definition().Member(name); isMember || name == "" {
		return identity.Key{Member: name}, nil
	}
	keys := slices.DeleteFunc(s.Keys(), func(k identity.Key) bool {
		return k.Role != identity.Client || k.ID != name && (k.Name != name || k.ClientID != "")
	})
	switch len(keys) {
	case 0:
		return identity.Key{}, invalid.Field("caller", "the workspace has no member or client key of that name or id")
	case 1:
		return keys[0], nil
	}
	return identity.Key{}, invalid.Field("caller", "%d keys have that name; give the id of one", len(keys))
}
