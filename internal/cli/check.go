package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// A diagnosis is the output of check --json.
type diagnosis struct {
	OK        bool               `json:"ok"`
	Transport upstream.Transport `json:"transport,omitempty"`
	Version   string             `json:"protocol_version,omitempty"`
	Tools     *int               `json:"tools,omitempty"`
	Warnings  []string           `json:"warnings,omitempty"`
	Reason    failure.Reason     `json:"reason,omitempty"`
	Message   string             `json:"message,omitempty"`
	Detail    string             `json:"detail,omitempty"`
}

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
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server := upstream.Server{URL: args[0]}
			var guard egress.Guard
			var err error
			if server.Header, err = parseHeaders(headers); err != nil {
				return err
			}
			for _, entry := range allow {
				parsed, err := egress.ParseAllow(entry)
				if err != nil {
					return fmt.Errorf("--allow: %w", err)
				}
				guard.Allow = append(guard.Allow, parsed)
			}
			if timeout <= 0 {
				return errors.New("--timeout must be above zero")
			}
			d, err := diagnose(cmd.Context(), server, guard, timeout)
			if err != nil {
				return err
			}
			return d.print(cmd, asJSON)
		},
	}
	cmd.Flags().StringArrayVar(&headers, "header", nil, "a header to send, as `'Name: value'`; repeatable")
	cmd.Flags().StringSliceVar(&allow, "allow", nil, "a private `host or CIDR`, with an optional port, that may be reached; repeatable")
	cmd.Flags().DurationVar(&timeout, "timeout", 8*time.Second, "time for the whole check")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// Quoting it could show a secret.
			return nil, fmt.Errorf("--header number %d must be like 'Name: value', on one line", i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}

// diagnose fails only if it is interrupted.
func diagnose(parent context.Context, server upstream.Server, guard egress.Guard, timeout time.Duration) (diagnosis, error) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	client := guard.Client()
	defer client.CloseIdleConnections()
	var tools *upstream.List
	opts := &upstream.Options{Client: client, Capabilities: fleet.EveryCapability(true), ConnectTimeout: timeout}
	protocol, err := upstream.With(ctx, server, opts, func(conn *upstream.Conn) (err error) {
		tools, err = conn.List(ctx, upstream.Tools)
		return err
	})
	if err == nil {
		return diagnosis{OK: true, Transport: protocol.Transport, Version: protocol.Version, Tools: new(len(tools.Items)), Warnings: tools.Warnings}, nil
	}
	f := server.Classify(err)
	if f == nil {
		return diagnosis{}, err
	}
	f.MayHaveRun = false // nothing was called
	if f.AllowEntry != "" {
		f.Remedy = fmt.Sprintf("If you trust it, add --allow %s", f.AllowEntry)
	}
	name := server.Origin()
	if name == "" {
		name = "at that URL"
	}
	return diagnosis{Reason: f.Reason, Message: f.Describe(name), Detail: f.Detail}, nil
}

func (d diagnosis) print(cmd *cobra.Command, asJSON bool) (err error) {
	switch {
	case asJSON:
		err = printJSON(cmd, d)
	case !d.OK:
		printf(cmd, "%s: %s\n", d.Reason, d.Message)
	default:
		transport := map[upstream.Transport]string{upstream.HTTP: "Streamable HTTP", upstream.SSE: "HTTP+SSE"}[d.Transport]
		printf(cmd, "ok: healthy, lists %s (%s, revision %s)\n", plural(*d.Tools, "tool"), transport, d.Version)
		for _, warning := range d.Warnings {
			printf(cmd, "  Warning: %s\n", warning)
		}
	}
	if err == nil && !d.OK {
		return errReported
	}
	return err
}
