package endpoint_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestAnyClientUsesAnyServer(t *testing.T) {
	t.Parallel()
	for _, f := range mcptest.Flavors {
		for _, c := range eras {
			t.Run("http "+c.Version+" to "+string(f), func(t *testing.T) {
				t.Parallel()
				useEverything(t, c, startSample(t, f).Connect)
			})
			t.Run("stdio "+c.Version+" to "+string(f), func(t *testing.T) {
				t.Parallel()
				useEverything(t, c, gatewaytest.StartPipe(t, only(mcptest.Start(t, f))).Connect)
			})
		}
	}
}

func useEverything(t *testing.T, c Client, connect func(Client) *mcp.ClientSession) {
	reports, updates := make(chan *mcp.ProgressNotificationParams, 16), make(chan string, 4096)
	c.Options = &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
		ResourceUpdatedHandler:      func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) { updates <- req.Params.URI },
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": strings.ToUpper(req.Params.Message)}}, nil
		},
	}
	session := connect(c)
	if got := session.InitializeResult().ProtocolVersion; got != c.Version {
		t.Fatalf("the revision is %s", got)
	}
	params := func(tool string) *mcp.CallToolParams {
		return &mcp.CallToolParams{Name: "ext_s_" + tool, Arguments: mcptest.Input{Text: "hi"}, Meta: mcp.Meta{"progressToken": tool}}
	}
	call := func(tool string) string {
		result, err := session.CallTool(t.Context(), params(tool))
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		return mcptest.Text(result)
	}

	if got := call("echo"); got != "hi" {
		t.Errorf("echo = %q", got)
	}

	call("progress")
	for step := range 3 {
		if got := receive(t, reports); got.ProgressToken != "progress" || got.Progress != float64(step+1) {
			t.Errorf("report %d = %+v", step+1, got)
		}
	}

	if got, want := call("interview"), "[S] FIRST HI+[S] SECOND HI"; got != want {
		t.Errorf("interview = %q, want %q", got, want)
	}

	// This call never ends by itself, so its progress can only have been streamed.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := session.CallTool(ctx, params("hang"))
		ended <- err
	}()
	if got := receive(t, reports); got.ProgressToken != "hang" {
		t.Errorf("report = %+v", got)
	}
	cancel()
	if err := receive(t, ended); !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled call ended with %v", err)
	}
	mcptest.Eventually(t, "the server sees the cancellation", func() bool { return call("cancelled") == "1" })

	if err := session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: note}); err != nil {
		t.Fatal(err)
	}
	// The SDK's modern client does not wait for the acknowledgement.
	mcptest.Eventually(t, "an update arrives", func() bool { return call("touch") == "" && len(updates) > 0 })
	if got := <-updates; got != note {
		t.Errorf("the update is of %q", got)
	}
}
