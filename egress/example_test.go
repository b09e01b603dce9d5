package egress_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"

	"github.com/mcpgateway/mcp-gateway/egress"
)

func ExampleIsBlockedIP() {
	fmt.Println(egress.IsBlockedIP("8.8.8.8"))
	fmt.Println(egress.IsBlockedIP("64:ff9b::a9fe:a9fe")) // 169.254.169.254 behind NAT64
	fmt.Println(egress.IsBlockedIP("0x7f.1"))
	// Output:
	// false
	// true
	// true
}

func ExampleIsPublicURL() {
	ctx := context.Background()
	fmt.Println(egress.IsPublicURL(ctx, "https://8.8.8.8/mcp"))
	fmt.Println(egress.IsPublicURL(ctx, "http://[::ffff:127.0.0.1]/"))
	// Output:
	// true
	// false
}

func ExampleParseURL() {
	fmt.Println(egress.ParseURL(" HTTPS://example.com/mcp\n"))
	fmt.Println(egress.ParseURL("example.com/mcp?key=secret"))
	// Output:
	// https://example.com/mcp <nil>
	// <nil> blocked URL: it must start with https:// or http://
}

func ExampleParseAllow() {
	fmt.Println(egress.ParseAllow("[FD00::/8]:443"))
	_, err := egress.ParseAllow("10.0.0.5/8")
	fmt.Println(err)
	// Output:
	// [fd00::/8]:443 <nil>
	// allow entry "10.0.0.5/8": write 10.0.0.0/8 for the network or 10.0.0.5 for the one address
}

func ExampleMustParseAllow() {
	guard := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow("10.0.0.0/8:443")}}
	fmt.Println(guard.CheckURL(context.Background(), "https://10.0.0.5/"))
	fmt.Println(guard.CheckURL(context.Background(), "https://10.0.0.5:22/"))
	// Output:
	// <nil>
	// blocked 10.0.0.5: private, RFC 1918 (10.0.0.0/8)
}

func ExampleAllowLiteral() {
	u, err := egress.ParseURL("http://localhost:3000/mcp")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(egress.AllowLiteral(u))
	// Output: localhost:3000 true
}

func ExampleGuard_Client() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()

	guard := egress.Guard{Allow: []egress.Allow{egress.MustParseAllow(server.Listener.Addr().String())}}
	resp, err := guard.Client().Get(server.URL)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status)
	// Output: 200 OK
}

func ExampleGuard_DialContext() {
	server := httptest.NewServer(nil)
	defer server.Close()

	_, err := egress.Guard{}.DialContext(context.Background(), "tcp", server.Listener.Addr().String())
	fmt.Println(err)
	// Output: blocked 127.0.0.1: loopback, RFC 1122 (127.0.0.0/8)
}

// hosts is a Resolver over a fixed table.
type hosts map[string][]netip.Addr

func (h hosts) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	return h[host], nil
}

func ExampleGuard_CheckURL() {
	guard := egress.Guard{Resolver: hosts{"db.corp": {netip.MustParseAddr("10.1.2.3")}}}
	fmt.Println(guard.CheckURL(context.Background(), "https://db.corp/mcp"))
	// Output: blocked db.corp at 10.1.2.3: private, RFC 1918 (10.0.0.0/8)
}

func ExampleBlockedError() {
	err := egress.Guard{}.CheckURL(context.Background(), "https://192.168.1.10/mcp")
	if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
		fmt.Println(blocked.Range, "needs the entry", blocked.BlockedHost())
	}
	// Output: 192.168.0.0/16 needs the entry 192.168.1.10:443
}

func ExampleConfidential() {
	ctx := egress.Confidential(context.Background())
	fmt.Println(egress.Guard{}.CheckURL(ctx, "http://8.8.8.8/mcp?key=secret"))
	// Output: blocked 8.8.8.8: credentials may not travel over plain HTTP to a public address; use https
}
