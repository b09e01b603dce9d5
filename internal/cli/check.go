package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// The two shapes of check --json.
type (
	working struct {
		OK        bool               `json:"ok"`
		Transport upstream.Transport `json:"transport"`
		Version   string             `json:"protocol_version"`
		Tools     int                `json:"tools"`

		warnings []string
	}
	broken struct {
		OK      bool           `json:"ok"`
		Reason  failure.Reason `json:"reason"`
		Message string         `json:"message"`
		Detail  string         `json:"detail"`
	}
)

func checkCommand() *cobra.Command {
	var (
		headers, allow []string
		timeout        time.Duration
		asJSON         bool
	)
	cmd := &cobra.Command{
		Use:   "check URL",
		Short: "Find out whether an MCP server works, and why not",
		Long:  "Find out whether an MCP server works, and why not. The URL counts as\nuser-supplied, so a private address needs --allow.",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			server := upstream.Server{URL: args[0]}
			var guard egress.Guard
			var err error
			if server.Header, err = parseHeaders(cmd, headers); err != nil {
				return err
			}
			for _, entry := range allow {
				parsed, err := egress.ParseAllow(entry)
				if err != nil {
					return usagef("--allow: %w", err)
				}
				guard.Allow = append(guard.Allow, parsed)
			}
			if timeout <= 0 {
				return usagef("--timeout must be above zero")
			}
			w, err := examine(cmd.Context(), server, guard, timeout)
			if err == nil {
				return w.print(cmd, asJSON)
			} else if f := server.Classify(err); f != nil {
				return explain(f, server).print(cmd, asJSON)
			}
			return err // it was interrupted
		},
	}
	cmd.Flags().StringArrayVar(&headers, "header", nil, headerUsage)
	cmd.Flags().StringSliceVar(&allow, "allow", nil, "a private `host or CIDR`, with an optional port, that may be reached; repeatable")
	cmd.Flags().DurationVar(&timeout, "timeout", 8*time.Second, "time for the whole check")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// examine connects to a server and lists its tools.
func examine(ctx context.Context, server upstream.Server, guard egress.Guard, timeout time.Duration) (working, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := guard.Client()
	defer client.CloseIdleConnections()
	var offer catalog.Offer
	opts := &upstream.Options{Client: client, Capabilities: fleet.EveryCapability(true), ConnectTimeout: timeout}
	protocol, err := upstream.With(ctx, server, opts, func(conn *upstream.Conn) error {
		tools, err := conn.List(ctx, upstream.Tools)
		if err == nil {
			offer.Lists[upstream.Tools], offer.Warnings = tools.Items, tools.Warnings
		}
		return err
	})
	w := working{OK: true, Transport: protocol.Transport, Version: protocol.Version, Tools: len(offer.Lists[upstream.Tools])}
	// These say which tools the gateway would withhold.
	for _, warning := range catalog.Build("check", offer).Warnings {
		w.warnings = append(w.warnings, server.Mask(warning))
	}
	return w, err
}

func explain(f *failure.Failure, server upstream.Server) broken {
	f.MayHaveRun = false // nothing was called
	if f.AllowEntry != "" {
		f.Remedy = fmt.Sprintf("If you trust it, add --allow %s", f.AllowEntry)
	} else if _, unknown := errors.AsType[x509.UnknownAuthorityError](f); unknown {
		f.Remedy = "If it uses a private certificate authority, set SSL_CERT_FILE to that one's PEM file."
	}
	message := f.Describe(server.Origin())
	if server.Origin() == "" {
		message = fmt.Sprintf("The URL cannot be used (%s). Give the server's whole URL, such as https://example.com/mcp.", f.Detail)
	}
	return broken{Reason: f.Reason, Message: message, Detail: f.Detail}
}

func (w working) print(cmd *cobra.Command, asJSON bool) error {
	for _, warning := range w.warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s\n", warning)
	}
	if asJSON {
		return printJSON(cmd, w)
	}
	transport := map[upstream.Transport]string{upstream.HTTP: "Streamable HTTP", upstream.SSE: "HTTP+SSE"}[w.Transport]
	printf(cmd, "ok: healthy, lists %s (%s, revision %s)\n", plural(w.Tools, "tool"), transport, w.Version)
	return nil
}

func (b broken) print(cmd *cobra.Command, asJSON bool) error {
	if asJSON {
		return cmp.Or(printJSON(cmd, b), errReported)
	}
	printf(cmd, "%s: %s\n", b.Reason, b.Message)
	return errReported
}
