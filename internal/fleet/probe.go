package fleet

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const probeTimeout = 10 * time.Second

// A Probed server is one that has answered.
type Probed struct {
	upstream.Protocol
	Listing *catalog.Listing // of its tools alone
}

// Probe connects once to a remote server that is in no fleet, and lists its tools.
// It returns neither if ctx has ended.
func Probe(ctx context.Context, entry config.Server, rules config.Egress) (*Probed, *failure.Failure) {
	client, target := rules.Guard(entry).Client(), targetOf(entry)
	defer client.CloseIdleConnections()
	conn, err := upstream.Connect(ctx, target, &upstream.Options{Client: client, ConnectTimeout: probeTimeout})
	if err != nil {
		return nil, explain(target, err)
	}
	defer conn.Close()
	tools, err := listWithin(ctx, conn, wire.Tools, probeTimeout)
	if err != nil {
		return nil, explain(target, err)
	}
	offer, credentials := catalog.Offer{}, inspect.NewMasker(entry.Credentials)
	for _, definition := range tools.Items {
		offer.Lists[wire.Tools] = append(offer.Lists[wire.Tools], credentials.Value(definition))
	}
	return &Probed{Protocol: conn.Protocol(), Listing: catalog.Build(entry.Name, offer)}, nil
}

func targetOf(entry config.Server) upstream.Server {
	return upstream.Server{
		URL: entry.URL, Header: entry.Header,
		Command: entry.Command, Args: entry.Args, Env: entry.Env, Dir: entry.Dir,
		Secrets: entry.Secrets,
	}
}

// explain classifies an error from a server, in the gateway's own terms.
func explain(target upstream.Server, err error) *failure.Failure {
	f := target.Classify(err)
	if f == nil {
		return nil
	} else if f.AllowEntry != "" {
		f.Remedy = fmt.Sprintf("If you trust it, add this to the gateway's config: egress: {allow: [%q]}", f.AllowEntry)
	} else if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		f.Remedy = "If it uses a private certificate authority, name that one's PEM file as egress.ca_file in the gateway's config."
	}
	return f
}
