package egress_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// redirectNet has servers that redirect to the query's "to" or, without one,
// list the names of the headers that they got.
func redirectNet(t *testing.T) *fakeNet {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		r.Header.Del("User-Agent")
		r.Header.Del("Accept-Encoding")
		fmt.Fprint(w, strings.Join(slices.Sorted(maps.Keys(r.Header)), " "))
	}
	n := newNet(t)
	n.setRecords("example.com", "8.8.8.8")
	n.setRecords("sub.example.com", "8.8.8.8")
	n.setRecords("db.example.com", "10.0.0.5")
	n.serve("8.8.8.8:80", handler)
	n.serveTLS("8.8.8.8:443", handler)
	n.serveTLS("8.8.8.8:8443", handler)
	return n
}

// chain returns a URL on example.com that redirects to each of hops in turn.
func chain(hops ...string) string {
	query := ""
	for _, hop := range slices.Backward(hops) {
		query = "?to=" + url.QueryEscape(hop+query)
	}
	return "https://example.com/" + query
}

func TestHeadersStayWithinTheirOrigin(t *testing.T) {
	client := redirectNet(t).guard().Client()
	for url, want := range map[string]string{
		chain("/next"):                                            "Authorization Referer X-Api-Key",
		chain("https://EXAMPLE.com:443/"):                         "Referer X-Api-Key", // net/http compares spellings, and drops this one itself
		chain("https://sub.example.com/"):                         "",
		chain("https://example.com:8443/"):                        "",
		chain("https://sub.example.com/", "/next"):                "",
		chain("https://sub.example.com/", "https://example.com/"): "",
	} {
		wantBody(t, client, url, want, "Authorization", "Bearer key", "X-Api-Key", "key")
	}
}

func TestEveryHopIsChecked(t *testing.T) {
	for _, tt := range []struct{ to, text, entry string }{
		{"https://db.example.com/", "private", "db.example.com:443"},
		{"https://[::ffff:169.254.169.254]/", "link-local", ""},
		{"https://2130706433/", "standard form", ""},
		{"http://example.com/", "from https to http", ""},
		{"file:///tmp/x", "must start with", ""},
	} {
		n := redirectNet(t)
		_, err := get(t.Context(), n.guard().Client(), chain("/next", tt.to))
		wantBlocked(t, err, tt.text, tt.entry)
		n.wantDialed("8.8.8.8:443")
	}
}

func TestRedirectsStopAfterTen(t *testing.T) {
	client := redirectNet(t).guard().Client()
	hops := slices.Repeat([]string{"/next"}, 11)
	wantBody(t, client, chain(hops[:10]...), "Referer")
	if _, err := get(t.Context(), client, chain(hops...)); err == nil || !strings.Contains(err.Error(), "10 redirects") {
		t.Errorf("got %v, want the hop limit", err)
	}
}

func TestConfidentialBodyStaysWithinItsOrigin(t *testing.T) {
	client := redirectNet(t).guard().Client()
	post := func(url string) error {
		req, err := http.NewRequestWithContext(egress.Confidential(t.Context()), http.MethodPost, url, strings.NewReader("client_secret=key"))
		if err != nil {
			t.Fatal(err)
		}
		resp, err := client.Do(req)
		if err == nil {
			resp.Body.Close()
		}
		return err
	}
	if err := post(chain("/next")); err != nil {
		t.Error(err)
	}
	wantBlocked(t, post(chain("https://sub.example.com/")), "confidential body", "")
}
