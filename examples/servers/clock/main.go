// Command clock is a sample MCP server that tells the time, and reports
// progress while it counts down.
package main

import (
	"context"
	"errors"
	"log"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type place struct {
	Zone string `json:"zone,omitempty" jsonschema:"an IANA time zone, such as Europe/Lisbon; the default is UTC"`
}

type moment struct {
	Time string `json:"time"`
}

func now(_ context.Context, _ *mcp.CallToolRequest, p place) (*mcp.CallToolResult, moment, error) {
	zone, err := time.LoadLocation(p.Zone)
	if err != nil {
		return nil, moment{}, err
	}
	return nil, moment{time.Now().In(zone).Format(time.RFC3339)}, nil
}

type span struct {
	Seconds int `json:"seconds" jsonschema:"from 1 to 600"`
}

func countdown(ctx context.Context, req *mcp.CallToolRequest, s span) (*mcp.CallToolResult, moment, error) {
	if s.Seconds < 1 || s.Seconds > 600 {
		return nil, moment{}, errors.New("seconds must be from 1 to 600")
	}
	for done := range s.Seconds {
		if token := req.Params.GetProgressToken(); token != nil {
			progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(done), Total: float64(s.Seconds)}
			if err := req.Session.NotifyProgress(ctx, progress); err != nil {
				return nil, moment{}, err
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, moment{}, ctx.Err()
		}
	}
	return now(ctx, req, place{})
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "clock", Version: "1.0.0"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "now", Description: "Tell the time.", Annotations: readOnly}, now)
	mcp.AddTool(server, &mcp.Tool{Name: "countdown", Description: "Wait, and then tell the time.", Annotations: readOnly}, countdown)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
