package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/version"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Transport is a way of exchanging messages with a server.
type Transport string

// The transports.
const (
	HTTP  Transport = "http"  // Streamable HTTP
	SSE   Transport = "sse"   // HTTP+SSE, from revision 2024-11-05
	Stdio Transport = "stdio" // a child process
)

// A Protocol is what a server speaks. Store it and pass it as [Options.Known]
// to skip the probe. The zero value means unknown.
type Protocol struct {
	Transport Transport `json:"transport,omitempty"`
	Version   string    `json:"protocol_version,omitempty"`

	// Guessed is set if the server met the modern probe with silence or a
	// fault. A slow start looks the same, so a guess is ignored as Known.
	Guessed bool `json:"guessed,omitempty"`
}

// Modern reports whether the revision is one without handshake or sessions.
func (p Protocol) Modern() bool { return p.Version >= wire.Modern }

// An AskFunc answers a server's question: elicitation/create,
// sampling/createMessage or roots/list. An [*Error] goes to the server as it is.
type AskFunc func(ctx context.Context, method string, params Object) (Object, error)

// A NotifyFunc receives a server's notification. Params is valid until it returns.
type NotifyFunc func(method string, params Object)

// Options adjust a connection. Nil and the zero value give the defaults.
type Options struct {
	// Client makes the HTTP requests, and should come from an egress.Guard.
	// Only its Transport is used. Without one, only public addresses are allowed.
	Client *http.Client

	// Known is tried first. If the server no longer speaks it, the probe runs.
	Known Protocol

	// Capabilities is the JSON object of client capabilities to declare.
	Capabilities json.RawMessage

	// ClientInfo is the JSON object with this client's name and version.
	ClientInfo json.RawMessage

	// Ask answers the questions that no request's own Ask does. If it is nil
	// they are refused.
	Ask AskFunc

	// Notify receives the notifications that belong to no request, such as
	// list changes. It must not block. Setting it opens whatever stream the
	// server needs to send them.
	Notify NotifyFunc

	// Interrupted is called when the process, session or stream of
	// notifications is lost, so that some may have been missed. It must not block.
	Interrupted func()

	// Stderr receives a command's standard error. The default discards it.
	Stderr io.Writer

	// ConnectTimeout bounds connecting and each reconnection. The default is
	// 30 seconds for a URL, and 3 minutes for a command, which may have to
	// download itself.
	ConnectTimeout time.Duration

	// ProbeTimeout is how long a server may ignore the modern probe before it
	// is taken for a legacy one. The default is 3 seconds.
	ProbeTimeout time.Duration

	// CallTimeout is how long a request may go without an answer or progress.
	// The default is 10 minutes. Progress can stretch it a hundredfold.
	CallTimeout time.Duration

	// MaxMessageSize bounds one message from the server, and one whole list.
	// The default is 64 MiB.
	MaxMessageSize int

	// Memory, unless nil, bounds all that is being read or waits to be delivered,
	// on every connection that shares it. A message above 16 KiB that it has no
	// room for fails its request as rate_limited.
	Memory *Memory
}

// A Memory is a number of bytes that connections share.
type Memory = budget.Account

// NewMemory returns one of that size. A message counts twice its own.
func NewMemory(bytes int) *Memory { return budget.NewAccount(bytes) }

var defaultClient = (&egress.Guard{}).Client()

func (o *Options) withDefaults(s Server) Options {
	var out Options
	if o != nil {
		out = *o
	}
	if out.Client == nil || out.Client.Transport == nil {
		out.Client = defaultClient
	}
	if out.Stderr != nil {
		out.Stderr = &drain{to: out.Stderr}
	}
	if len(out.Capabilities) == 0 {
		out.Capabilities = wire.EmptyObject
	}
	if len(out.ClientInfo) == 0 {
		out.ClientInfo = version.Implementation()
	}
	if s.Command != "" {
		out.ConnectTimeout = cmp.Or(out.ConnectTimeout, 3*time.Minute)
	}
	out.ConnectTimeout = cmp.Or(out.ConnectTimeout, 30*time.Second)
	out.ProbeTimeout = cmp.Or(out.ProbeTimeout, 3*time.Second)
	out.CallTimeout = cmp.Or(out.CallTimeout, 10*time.Minute)
	out.MaxMessageSize = cmp.Or(out.MaxMessageSize, wire.DefaultMaxSize)
	return out
}

// check refuses the JSON that would spoil every message.
func (o *Options) check() error {
	for name, value := range map[string]json.RawMessage{"Capabilities": o.Capabilities, "ClientInfo": o.ClientInfo} {
		if _, err := wire.ParseObject(value); err != nil {
			return &failure.Failure{Reason: failure.Unreachable, Detail: "Options." + name + ": " + err.Error(), Remedy: "Make it a JSON object."}
		}
	}
	return nil
}
