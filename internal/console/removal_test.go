package console_test

import (
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestATriedCallEndsWithThePersonsRole(t *testing.T) {
	for request, body := range map[string]JSON{"DELETE ~/members/ann": "", "PUT ~/members/ann": `{}`} {
		t.Run(request, func(t *testing.T) {
			idp := newProvider(t)
			g := sample(t, mcptest.ModernHTTP, idp.config())
			page := idp.signIn(g.visit("/"), "ann", "leads").open(home + "/tools/ext_a_hang")
			var calling sync.WaitGroup
			calling.Go(func() { page.press("try").says(403, "no longer have that role").lacks("Try a call") })
			mcptest.Eventually(t, "the call runs", func() bool { return g.api("GET ~/audit?action=tools/call", "").At("records 0") != "" })
			g.api(request, body)
			calling.Wait()
		})
	}
}
