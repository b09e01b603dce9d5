// Command notes is a sample MCP server that keeps notes in memory. It has
// tools, a resource template and a prompt.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const uriPrefix = "note:///"

type notebook struct {
	mu    sync.Mutex
	notes map[string]string
}

type note struct {
	Title string `json:"title" jsonschema:"a short, unique title"`
	Text  string `json:"text"`
}

type query struct {
	Text string `json:"text,omitempty" jsonschema:"text to look for; leave it out to get every note"`
}

type found struct {
	Notes []note `json:"notes"`
}

func (b *notebook) add(_ context.Context, _ *mcp.CallToolRequest, n note) (*mcp.CallToolResult, any, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes[n.Title] = n.Text
	return &mcp.CallToolResult{Content: []mcp.Content{
		&mcp.TextContent{Text: fmt.Sprintf("Saved %q.", n.Title)},
		&mcp.ResourceLink{URI: uriPrefix + url.PathEscape(n.Title), Name: n.Title, MIMEType: "text/plain"},
	}}, nil, nil
}

func (b *notebook) search(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, found, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	result := found{Notes: []note{}}
	for _, title := range slices.Sorted(maps.Keys(b.notes)) {
		if strings.Contains(strings.ToLower(title+"\n"+b.notes[title]), strings.ToLower(q.Text)) {
			result.Notes = append(result.Notes, note{title, b.notes[title]})
		}
	}
	return nil, result, nil
}

func (b *notebook) read(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	title, err := url.PathUnescape(strings.TrimPrefix(req.Params.URI, uriPrefix))
	text, ok := b.notes[title]
	if err != nil || !ok {
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: "text/plain", Text: text}}}, nil
}

func summarize(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{
		{Role: "user", Content: &mcp.TextContent{Text: "Search my notes, and summarize them in three sentences."}},
	}}, nil
}

func main() {
	b := &notebook{notes: map[string]string{}}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Save a note, replacing any with the same title."}, b.add)
	mcp.AddTool(server, &mcp.Tool{Name: "search", Description: "Find notes.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, b.search)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "note", URITemplate: uriPrefix + "{title}", MIMEType: "text/plain"}, b.read)
	server.AddPrompt(&mcp.Prompt{Name: "summarize", Description: "Summarize the notes."}, summarize)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
