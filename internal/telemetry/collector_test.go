package telemetry_test

import (
	"compress/gzip"
	"encoding/hex"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// A collector takes spans over OTLP/HTTP.
type collector struct {
	mu     sync.Mutex
	spans  []span
	raw    string
	path   string
	header http.Header
}

// A span is its attributes and its resource's, with its own fields among them.
type span map[string]string

// collect starts a collector, which gateways that start afterwards will use.
func collect(t *testing.T) *collector {
	c := new(collector)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", mcptest.Listen(t, c))
	return c
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	raw, _ := io.ReadAll(body)
	var data tracepb.TracesData
	if proto.Unmarshal(raw, &data) != nil || r.Header.Get("Content-Type") != "application/x-protobuf" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw, c.path, c.header = c.raw+string(raw), r.URL.Path, r.Header
	for _, from := range data.ResourceSpans {
		for _, s := range from.ScopeSpans[0].Spans {
			c.spans = append(c.spans, flatten(s, from.Resource.Attributes))
		}
	}
}

func flatten(s *tracepb.Span, more []*commonpb.KeyValue) span {
	flat := span{
		"name": s.Name, "kind": s.Kind.String(), "status": s.Status.GetCode().String(), "state": s.TraceState,
		"trace": hex.EncodeToString(s.TraceId), "id": hex.EncodeToString(s.SpanId), "parent": hex.EncodeToString(s.ParentSpanId),
	}
	for _, link := range s.Links {
		flat["link"] += hex.EncodeToString(link.SpanId)
	}
	for _, a := range slices.Concat(s.Attributes, more) {
		if flat[a.Key] = a.Value.GetStringValue(); a.Value.GetIntValue() != 0 {
			flat[a.Key] = strconv.FormatInt(a.Value.GetIntValue(), 10)
		}
	}
	return flat
}

func (c *collector) matching(want span) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(s span) bool {
		for key, value := range want {
			if s[key] != value {
				return true
			}
		}
		return false
	})
}

// one returns the only span that has all the given values.
func (c *collector) one(t *testing.T, want span) span {
	t.Helper()
	found := c.matching(want)
	if len(found) != 1 {
		t.Fatalf("%d spans match %v among %v", len(found), want, c.matching(nil))
	}
	return found[0]
}
