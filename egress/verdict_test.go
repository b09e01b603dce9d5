package egress_test

import (
	"errors"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

type row struct {
	input, reason string
	blocked       bool
}

func readRows(t testing.TB, name string) []row {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var rows []row
	for _, line := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")[1:] {
		fields := strings.Split(line, "\t")
		rows = append(rows, row{input: fields[0], blocked: fields[1] == "block", reason: fields[2]})
	}
	return rows
}

// checkEveryDoor gives raw to the URL checks and to the client.
func checkEveryDoor(t *testing.T, raw string, blocked bool) {
	t.Helper()
	n := newNet(t)
	if err := n.guard().CheckURL(t.Context(), raw); isBlocked(err) != blocked || !blocked && err != nil {
		t.Errorf("CheckURL(%q) = %v, want blocked: %t", raw, err, blocked)
	}
	if egress.IsPublicURL(t.Context(), raw) == blocked {
		t.Errorf("IsPublicURL(%q) = %t", raw, blocked)
	}
	raw = strings.TrimSpace(raw)
	_, syntaxErr := url.Parse(raw)
	_, err := get(t.Context(), n.guard().Client(), raw)
	if blocked {
		n.wantDialed()
	}
	if blocked && !isBlocked(err) && syntaxErr == nil || !blocked && !errors.Is(err, errNoRoute) {
		t.Errorf("GET %q: %v, want blocked: %t", raw, err, blocked)
	}
	n.wantLookups(0)
}

func TestURLTable(t *testing.T) {
	for _, r := range readRows(t, "urls.tsv") {
		checkEveryDoor(t, r.input, r.blocked)
	}
}

func TestAddressTable(t *testing.T) {
	for _, r := range readRows(t, "addresses.tsv") {
		if got := egress.IsBlockedIP(r.input); got != r.blocked {
			t.Errorf("IsBlockedIP(%q) = %t (%s)", r.input, got, r.reason)
		}
		bare := strings.Trim(r.input, "[]")
		host := strings.ReplaceAll(bare, "%", "%25")
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		switch r.input {
		case "not-an-address", "8.8.8.8/32": // in a URL, a name and a path
		default:
			checkEveryDoor(t, "http://"+host+"/", r.blocked)
		}

		if _, err := netip.ParseAddr(bare); err != nil {
			continue
		}
		n := newNet(t)
		n.setRecords("example.com", bare)
		if _, err := get(t.Context(), n.guard().Client(), "http://example.com/"); isBlocked(err) != r.blocked {
			t.Errorf("%s as a DNS record: %v, want blocked: %t", bare, err, r.blocked)
		}
		if _, err := n.guard().DialContext(t.Context(), "tcp", "example.com:80"); isBlocked(err) != r.blocked {
			t.Errorf("dialing %s as a DNS record: %v, want blocked: %t", bare, err, r.blocked)
		}
		if r.blocked {
			n.wantDialed()
		}
	}
}

func TestWrappedAddressesAreRefusedInBothSpellings(t *testing.T) {
	for _, host := range []string{
		"::ffff:169.254.169.254", "::ffff:a9fe:a9fe",
		"::ffff:127.0.0.1", "::ffff:7f00:1",
		"::127.0.0.1", "::7f00:1",
		"64:ff9b::169.254.169.254", "64:ff9b::a9fe:a9fe",
		"2002:a9fe:a9fe::0.0.0.0", "2002:a9fe:a9fe::",
		// These ranges are refused even around a public address.
		"::8.8.8.8", "::ffff:0:8.8.8.8", "64:ff9b:1::8.8.8.8", "2001:0:808:808::f7f7:f7f7",
	} {
		checkEveryDoor(t, "http://["+host+"]/", true)
	}
}

func TestRefusalNamesRuleRangeAndRemedy(t *testing.T) {
	n := newNet(t)
	n.setRecords("db.corp", "::ffff:10.1.2.3")
	n.setRecords("db.internal", "10.1.2.3")
	n.setRecords("mixed.corp", "8.8.8.8", "fd00::1")
	n.setRecords("worse.corp", "10.1.2.3", "169.254.169.254")
	for _, tt := range []struct{ url, text, entry string }{
		{"https://DB.corp/key", "blocked db.corp at 10.1.2.3: private, RFC 1918 (10.0.0.0/8)", "db.corp:443"},
		{"http://[::1]:3000", "blocked ::1: loopback, RFC 4291 (::1/128)", "[::1]:3000"},
		{"http://[::ffff:10.0.0.1]", "which wraps 10.0.0.1: private, RFC 1918 (10.0.0.0/8)", "10.0.0.1:80"},
		{"http://[2002:a00:1::]", "which wraps 10.0.0.1: private", "[2002:a00:1::]:80"},
		{"http://0.0.0.0:8000", "this network", "0.0.0.0:8000"},
		{"http://localhost.:3000", "loopback name, RFC 6761", "localhost:3000"},
		{"https://db.internal", "private-use name", "db.internal:443"},
		{"https://mixed.corp", "at fd00::1: unique local, RFC 4193 (fc00::/7)", "mixed.corp:443"},
		{"https://worse.corp", "(169.254.0.0/16)", ""},
		{"http://metadata.google.internal", "cloud metadata", ""},
		{"ftp://8.8.8.8", "must start with https://", ""},
		{"http://0x7f.1", "standard form", ""},
		{"http://bücher.example", "xn--", ""},
	} {
		wantBlocked(t, n.guard().CheckURL(t.Context(), tt.url), tt.text, tt.entry)
		if tt.entry == "" {
			continue
		}
		if err := n.guard(tt.entry).CheckURL(t.Context(), tt.url); err != nil {
			t.Errorf("with the suggested entry %q: %v", tt.entry, err)
		}
	}
}

func TestNoEntryAdmitsLinkLocalOrMetadata(t *testing.T) {
	for _, addr := range []string{
		"169.254.169.254", "169.254.0.1", "fe80::1", "100.100.100.200", "168.63.129.16", "192.0.0.192",
		"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254",
		"::ffff:169.254.169.254", "::169.254.169.254", "::ffff:0:a9fe:a9fe", "64:ff9b::100.100.100.200",
		"2002:a83f:8110::", "fd00::5efe:169.254.169.254", "2002:808:808::200:5efe:a9fe:a9fe",
		"2001:0:a9fe:a9fe::", "2001:0:808:808::5601:5601",
		"64:ff9b:1::a9fe:a9fe", "64:ff9b:1:a9fe:a9:fe00::", "64:ff9b:1:a9:fe:a9fe::", "64:ff9b:1:0:a9:fea9:fe00:0",
	} {
		n := newNet(t)
		n.setRecords("db.corp", addr)
		client := n.guard("0.0.0.0/0", "::/0", "db.corp", addr).Client()
		for _, host := range []string{"db.corp", netip.AddrPortFrom(netip.MustParseAddr(addr), 80).String()} {
			_, err := get(t.Context(), client, "http://"+host)
			wantBlocked(t, err, "blocked", "")
		}
		n.wantDialed()
	}
}

func TestParseURLKeepsSecretsOutOfErrors(t *testing.T) {
	for _, raw := range []string{
		"http://user:secret/x@host", "http://user:secret#@host", "secret:pass@host", "http://secret@/", "http://secret%zz@host",
		"http://host/secret%zz", "ftp://host/secret", "http://host:0/?secret", "secret", "http://host/\x00secret",
	} {
		if _, err := egress.ParseURL(raw); !isBlocked(err) || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseURL(%q): %v", raw, err)
		}
	}
}

// FuzzParseURL holds the guard to one reading of a host: it is either an
// address that the address check passes too, or a name that was looked up.
func FuzzParseURL(f *testing.F) {
	for _, r := range readRows(f, "urls.tsv") {
		f.Add(r.input)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := egress.ParseURL(raw)
		if err != nil {
			if !isBlocked(err) {
				t.Fatalf("error of type %T", err)
			}
			return
		}
		if again, err := egress.ParseURL(u.String()); err != nil || again.Host != u.Host {
			t.Fatalf("%q parses again as %v, %v", u, again, err)
		}
		// The resolver knows no names, so only public literals can pass.
		if newNet(t).guard().CheckURL(t.Context(), raw) == nil && egress.IsBlockedIP(u.Hostname()) {
			t.Fatalf("%q passes with the host %q", raw, u.Hostname())
		}
	})
}
