package admin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A Probe is what a server that has not been added says.
type Probe struct {
	Name      string             `json:"name"`
	Origin    string             `json:"origin"`
	Message   string             `json:"message"`
	Reason    failure.Reason     `json:"reason,omitempty" doc:"Absent if it works."`
	Transport upstream.Transport `json:"transport,omitempty"`
	Version   string             `json:"protocol_version,omitempty"`
	Tools     []Tool             `json:"tool_list"`
}

// ProbeServer says what adding a server would give, and saves nothing.
func (s *Scope) ProbeServer(ctx context.Context, req ServerRequest) (Probe, error) {
	added, err := req.added()
	d := s.Definition()
	if err = cmp.Or(err, req.fits(d)); err != nil {
		return Probe{}, err
	}
	// Recorded first, since it sends a request where the caller says.
	record := s.record(s.Name, "server.probe", "")
	record.Server, record.Detail = req.Name, describeAdded(added)
	entry, err := s.Registry.Audit.Begin(&record)
	if err != nil {
		return Probe{}, err
	}
	p := Probe{Name: req.Name, Origin: origin(added), Tools: []Tool{}}
	probed, failed := fleet.Probe(ctx, added.Server(req.Name), d.Egress)
	switch {
	case failed != nil:
		p.Reason, p.Message = failed.Reason, failed.Describe(req.Name)
		entry.End(audit.Failed, p.Origin+": "+string(p.Reason), 0)
	case probed == nil:
		entry.End(audit.Cancelled, p.Origin, 0)
	default:
		p.Transport, p.Version, p.Tools = probed.Transport, probed.Version, toolsOf(probed.Listing)
		p.Message = fmt.Sprintf("Server %q answers.", req.Name)
		entry.End(audit.OK, p.Origin, 0)
	}
	return p, ctx.Err()
}
