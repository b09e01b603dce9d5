package gatewaytest

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Script is a server that sends and sees exact bytes. It has the tool "run"
// unless Methods has tools/list, and its other lists are empty.
type Script struct {
	Capabilities JSON // tools, if empty
	// Run and Methods return a result, or a Failure, or "" for no response.
	Run     func(*Call) JSON
	Methods map[string]func(*Call) JSON
}

// Failure returns what makes a Script respond with an error.
func Failure(code int, message string, data JSON) JSON {
	return JSONf(`!{"code":%d,"message":%q,"data":%s}`, code, message, cmp.Or(data, "null"))
}

// Always returns a method that has one result.
func Always(result JSON) func(*Call) JSON { return func(*Call) JSON { return result } }

// A Call is a request to a Script.
type Call struct {
	ID, Params JSON
	Header     http.Header
	Done       <-chan struct{} // closed when its connection is

	send   func(JSON)
	server *scripted
}

// Notify sends a notification on the call's stream.
func (c *Call) Notify(method string, params JSON) {
	c.send(JSONf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

// Pose sends a legacy server's request. The channel gets the whole response.
func (c *Call) Pose(method string, params JSON) <-chan JSON {
	id, answered := rand.Text(), make(chan JSON, 1)
	c.server.questions.Store(id, answered)
	c.send(JSONf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, method, params))
	return answered
}

// Ask poses a question and waits for the response.
func (c *Call) Ask(method string, params JSON) JSON {
	select {
	case response := <-c.Pose(method, params):
		return response
	case <-c.Done:
		return "null"
	}
}

// scripted is a Script at work.
type scripted struct {
	Script
	flavor    mcptest.Flavor
	questions sync.Map // an ID, to a chan JSON
}

// receive handles one message, and returns when it has been answered.
func (s *scripted) receive(ctx context.Context, m JSON, header http.Header, send func(JSON)) {
	c := &Call{ID: m.At("id"), Params: m.At("params"), Header: header, Done: ctx.Done(), send: send, server: s}
	method := m.Text("method")
	if method == "" {
		if answered, ok := s.questions.LoadAndDelete(m.Text("id")); ok {
			answered.(chan JSON) <- m
		}
		return
	}
	switch result := s.method(method)(c); {
	case result == "" || c.ID == "":
	case result[0] == '!':
		send(JSONf(`{"jsonrpc":"2.0","id":%s,"error":%s}`, c.ID, result[1:]))
	default:
		send(JSONf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, c.ID, result))
	}
}

func (s *scripted) method(name string) func(*Call) JSON {
	capabilities := cmp.Or(s.Capabilities, `{"tools":{}}`)
	switch kind, isList := wire.ListedBy(name); {
	case s.Methods[name] != nil:
		return s.Methods[name]
	case name == "tools/call" && s.Run != nil:
		return s.Run
	case name == "tools/list":
		return Always(`{"tools":[{"name":"run","inputSchema":{"type":"object"}}]}`)
	case isList:
		return Always(JSONf(`{%q:[]}`, wire.Kinds[kind].Field))
	case name == "server/discover" && s.flavor.Modern():
		return Always(JSONf(`{"resultType":"complete","supportedVersions":[%q],"capabilities":%s}`, wire.Modern, capabilities))
	case name == "initialize" && !s.flavor.Modern():
		return Always(JSONf(`{"protocolVersion":%q,"capabilities":%s,"serverInfo":{"name":"script","version":"1"}}`, wire.LatestLegacy, capabilities))
	}
	return Always(Failure(wire.CodeMethodNotFound, "no such method", ""))
}
