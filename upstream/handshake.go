package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Info is what a server says about itself. The JSON is as it was sent.
type Info struct {
	Server       json.RawMessage `json:"server,omitempty"` // its name, version and so on
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
}

// Offers reports whether the server declares a capability, such as "prompts",
// or a feature of one, such as "resources", "subscribe".
func (i Info) Offers(capability string, feature ...string) bool {
	v := wire.Members(i.Capabilities).At(append([]string{capability}, feature...)...)
	return wire.IsObject(v) || wire.IsTrue(v)
}

func readInfo(result Object) Info {
	server := result.Object("_meta").Get(wire.MetaServerInfo)
	if server == nil {
		server = result.Get("serverInfo")
	}
	return Info{Server: server, Capabilities: result.Get("capabilities"), Instructions: result.Text("instructions")}
}

// discover is the modern handshake.
func (l *link) discover(ctx context.Context) error {
	l.speak(wire.Modern)
	reply, err := l.roundTrip(ctx, &Request{Method: "server/discover", housekeeping: true})
	if hasCode(err, wire.CodeUnsupportedVersion) && offersModern(wire.Members(rpcError(err).Data).Get("supported")) {
		// Replicas in the middle of an upgrade can say this.
		reply, err = l.roundTrip(ctx, &Request{Method: "server/discover", housekeeping: true})
	}
	if err != nil {
		return err
	}
	if versions := reply.Result.Get("supportedVersions"); !offersModern(versions) {
		if err := checkVersions(versions); err != nil {
			return err
		}
		return notMCP("server/discover lists no modern revision")
	}
	l.info, l.protocol.Guessed = readInfo(reply.Result), false
	return nil
}

func offersModern(versions wire.Value) bool {
	return slices.Contains(wire.Texts(versions), wire.Modern)
}

var errNoCommonVersion = errors.New("no protocol revision in common")

// checkVersions fails if a server names its revisions and none is a legacy one.
func checkVersions(versions wire.Value) error {
	named := wire.Texts(versions)
	if len(named) == 0 || slices.ContainsFunc(named, wire.IsLegacy) {
		return nil
	}
	return &failure.Failure{
		Reason: failure.TransportUnsupported,
		Detail: fmt.Sprintf("it speaks only the protocol revisions %q", named),
		Remedy: fmt.Sprintf("It needs to speak one of %q.", wire.Versions),
		Err:    errNoCommonVersion,
	}
}

// initialize is the legacy handshake.
func (l *link) initialize(ctx context.Context) error {
	l.speak("")
	opts := &l.conn.opts
	ask := func(version string) (*Reply, error) {
		return l.roundTrip(ctx, &Request{Method: "initialize", housekeeping: true, Params: Object{}.
			With("protocolVersion", wire.String(version)).
			With("capabilities", opts.Capabilities).
			With("clientInfo", opts.ClientInfo)})
	}
	version := wire.LatestLegacy
	reply, err := ask(version)
	if answer := rpcError(err); answer != nil {
		// A server should counter with a revision of its own, but may refuse and list them.
		supported := slices.DeleteFunc(wire.Texts(wire.Members(answer.Data).Get("supported")), func(v string) bool {
			return !wire.IsLegacy(v) || v == version
		})
		if len(supported) > 0 {
			version = slices.Max(supported)
			reply, err = ask(version)
		}
	}
	if err != nil {
		return err
	}
	answered := reply.Result.Text("protocolVersion")
	if _, err := time.Parse(time.DateOnly, answered); err == nil && answered < wire.Modern {
		version = answered
	} else if reply.Result.Get("capabilities") == nil {
		return notMCP("its answer to initialize has no protocol revision and no capabilities")
	}
	l.speak(version)
	l.info = readInfo(reply.Result)
	err = l.transport.send(ctx, &wire.Message{Method: "notifications/initialized"}, nil)
	if asAnswer(err) != nil {
		return nil //nolint:nilerr // hand-written servers answer it as an unknown method, and work all the same
	} else if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// speak sets the revision of the requests that follow.
func (l *link) speak(version string) {
	l.protocol.Version = version
	if s, ok := l.transport.(*streamable); ok {
		s.setHeader(wire.HeaderVersion, version)
	}
}
