package policy

import (
	"regexp"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A place is the role of a value in a message. Patterns spare what a client
// needs in order to read the message, but only where the protocol puts it.
type place int

const (
	inArguments place = iota // or any other content: nothing is spared
	inProtocol               // a result, params, or a structure in them
	inBlock                  // a content block
	inResource               // a resource's contents
	inMeta                   // _meta, which is mostly the server's own
	inRequests               // inputRequests, whose keys the client must send back
	atHandle                 // an opaque string or a number
	atNumber
	atWord // one of the protocol's constants, a media type or a time
	atBase64
)

const relatedTask = "io.modelcontextprotocol/related-task"

// protocolMembers says what the members of the protocol's own objects hold.
var protocolMembers = func() map[string]place {
	members := map[string]place{}
	for at, names := range map[place][]string{
		inArguments: {"structuredContent", "text", "data", "blob", "uri", "name", "title", "description", "message",
			"statusMessage", "isError", "values", "hasMore", "logger", "requestedSchema", "url", "systemPrompt", "input"},
		inProtocol: {"messages", "task", "result", "error", "params", "completion", "annotations", relatedTask},
		inMeta:     {"_meta"},
		inBlock:    {"content"},
		inResource: {"contents", "resource"},
		inRequests: {"inputRequests"},
		atHandle:   {"taskId", "requestState", "elicitationId", wire.MetaProgressToken, wire.MetaSubscriptionID},
		atNumber:   {"code", "progress", "total", "size", "priority", "maxTokens", "ttl", "ttlMs", "pollInterval", "pollIntervalMs"},
		atWord: {"type", "resultType", "mimeType", "role", "audience", "status", "cacheScope", "level", "method", "mode",
			"createdAt", "lastUpdatedAt", "lastModified"},
	} {
		for _, name := range names {
			members[name] = at
		}
	}
	return members
}()

// member returns the place of an object's member, and whether its name is the
// protocol's. The object may be an image or audio block.
func (p place) member(name []byte, media bool) (at place, fixed bool) {
	switch {
	case p == inRequests:
		return inProtocol, true
	case p == inMeta && slices.Contains([]string{wire.MetaProgressToken, wire.MetaSubscriptionID, relatedTask}, string(name)):
	case p != inProtocol && p != inBlock && p != inResource:
		return inArguments, false
	case media && string(name) == "data", p == inResource && string(name) == "blob":
		return atBase64, true
	}
	at, fixed = protocolMembers[string(name)]
	return at, fixed
}

// element returns the place of an array's elements.
func (p place) element() place {
	if p == atHandle || p == atNumber || p == atBase64 {
		return inArguments
	}
	return p
}

// An error's data is free-form, and may use the protocol's names for its own
// text. So a value is spared only if it also looks the part.
var word = regexp.MustCompile(`^"([a-z_]{1,16}|[a-z]{1,16}\\?/[\w.+-]+(; ?[\w-]+=[\w.-]+)*|\d{4}-\d\d-\d\dT[\d:.+Z-]{8,24})"$`)

func (p place) spares(v wire.Value) bool {
	switch p {
	case atHandle:
		return true
	case atNumber:
		return wire.IsNumber(v)
	case atWord:
		return word.Match(v)
	case atBase64:
		return wire.IsString(v)
	}
	return false
}
