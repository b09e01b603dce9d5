package gateway

import (
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// checkMirrors makes sure that those who route a call by its headers see the
// arguments that the server will. The client's own headers count unless nil.
func checkMirrors(mirrors []wire.Mirror, header http.Header, raw wire.Value) error {
	arguments, err := splitArguments(raw)
	if err != nil {
		return err
	}
	for _, m := range mirrors {
		within := arguments
		for i, name := range m.Path {
			if err := within.CheckCase(name); err != nil {
				return wire.Errorf(wire.CodeInvalidParams, "%v", err)
			}
			if i+1 < len(m.Path) {
				if within, err = splitArguments(within.Get(name)); err != nil {
					return err
				}
			}
		}
		if header != nil && !m.Matches(header, arguments) {
			return wire.Errorf(wire.CodeHeaderMismatch, "the %s header does not match the argument that it mirrors", m.Header)
		}
	}
	return nil
}

func splitArguments(v wire.Value) (wire.Object, error) {
	o := wire.Members(v)
	if o == nil && wire.IsObject(v) {
		return nil, wire.Errorf(wire.CodeInvalidParams, "arguments that are mirrored in headers can have at most %d keys", wire.MaxMembers)
	}
	return o, nil
}
