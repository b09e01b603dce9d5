package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// publicHosts resolves every name to a public address.
type publicHosts struct{}

func (publicHosts) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
}

// postOnce tries an upload over a dialer that connects nowhere, and reports whether it was asked to.
func postOnce(t *testing.T, dialError error) (fault string, dialled bool) {
	to, err := readDestination()
	if err != nil {
		t.Fatal(err)
	}
	var dials atomic.Int64
	u := newUploader(to, slog.New(slog.DiscardHandler))
	defer u.giveUp()
	u.client.Store(egress.Guard{
		Resolver: publicHosts{},
		Proxy:    func(*http.Request) (*url.URL, error) { return nil, nil },
		Dial: func(context.Context, string, string) (net.Conn, error) {
			dials.Add(1)
			return nil, dialError
		},
	}.Client())
	fault, _, _ = u.post(u.wanted, nil)
	return fault, dials.Load() > 0
}

func TestACollectorsKeyNeverTravelsInTheClearToAPublicAddress(t *testing.T) {
	for _, c := range []struct {
		endpoint, headers string
		sent              bool
	}{
		{"http://collector.example.com", "", true},
		{"https://collector.example.com", "x-vendor-team=hunter2", true},
		{"http://collector.example.com", "x-vendor-team=hunter2", false},
		{"http://collector.example.com?key=hunter2", "", false},
	} {
		t.Setenv(otlp+"ENDPOINT", c.endpoint)
		t.Setenv(otlp+"HEADERS", c.headers)
		if fault, dialled := postOnce(t, errors.New("nothing listens")); dialled != c.sent {
			t.Errorf("%+v: dialled is %v, with the fault %q", c, dialled, fault)
		}
	}
}

func TestAnUploadThatIsCancelledFromBelowIsAFault(t *testing.T) {
	t.Setenv(otlp+"ENDPOINT", "https://collector.example.com")
	if fault, _ := postOnce(t, context.Canceled); fault == "" {
		t.Error("it counts as delivered")
	}
}
