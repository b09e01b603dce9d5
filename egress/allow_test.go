package egress_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

var canonicalEntries = map[string]string{
	"DB.Corp.": "db.corp", "db_1:443": "db_1:443",
	"10.0.0.5": "10.0.0.5", "10.0.0.5/32:80": "10.0.0.5:80", "10.0.0.0/8": "10.0.0.0/8", "10.0.0.0/8:443": "10.0.0.0/8:443",
	"::1": "::1", "[::1]": "::1", "[::1]:3000": "[::1]:3000", "FD00::/8": "fd00::/8", "[fd00::/8]:443": "[fd00::/8]:443",
	"::ffff:10.0.0.5": "10.0.0.5", "::ffff:10.0.0.0/104": "10.0.0.0/8",
}

func TestAllowEntriesHaveOneCanonicalForm(t *testing.T) {
	for entry, want := range canonicalEntries {
		if got, err := egress.ParseAllow(" " + entry + "\n"); err != nil || got.String() != want || got != egress.MustParseAllow(want) {
			t.Errorf("ParseAllow(%q) = %q, %v; want %q", entry, got, err, want)
		}
	}
}

func TestBadAllowEntriesSayWhy(t *testing.T) {
	for entry, want := range map[string]string{
		"": "missing", ":80": "missing", "db:": "port", "db:0": "port", "db:65536": "port", "*.corp": "wildcards",
		"https://db/secret": "is a URL", "u:secret@db": "is a URL", "a,b": "cannot contain ','", ".corp": "1 to 63",
		"10.0.0.5/8": "write 10.0.0.0/8", "10.0.0.0/33": "CIDR", "fd00::/8:443": "[fd00::/8]:443",
		"10.0.0": "standard form", "fe80::1%eth0": "zone", strings.Repeat("a.", 128): "253",
	} {
		_, err := egress.ParseAllow(entry)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("ParseAllow(%q): %v, want %q", entry, err, want)
		}
	}
}

func TestAllowEntriesAreNarrow(t *testing.T) {
	n := newNet(t)
	for _, name := range []string{"db.corp", "db.corp.", "x.db.corp", "db.internal", "localhost"} {
		n.setRecords(name, "10.0.0.5")
	}
	n.setRecords("split.corp", "10.0.0.5", "192.168.0.5")
	n.setRecords("odd.internal", "8.8.8.8")
	for _, tt := range []struct {
		entry string
		pass  []string
		block []string
	}{
		{"db.corp", []string{"db.corp", "DB.corp.:81", "8.8.8.8"}, []string{"x.db.corp", "10.0.0.5"}},
		{"db.corp:443", []string{"db.corp"}, []string{"db.corp:80"}},
		{"10.0.0.5", []string{"10.0.0.5:1", "[::ffff:10.0.0.5]", "db.corp"}, []string{"10.0.0.6", "[64:ff9b::10.0.0.5]"}},
		{"10.0.0.0/8:443", []string{"10.9.9.9", "db.internal"}, []string{"10.9.9.9:22", "split.corp", "odd.internal", "localhost"}},
		{"::/0", []string{"[fd00::1]"}, []string{"10.0.0.5", "[::ffff:10.0.0.5]"}},
		{"127.0.0.1:3000", []string{"localhost:3000"}, []string{"localhost:3001", "0.0.0.0:3000", "[::1]:3000"}},
	} {
		for _, host := range tt.pass {
			if err := n.guard(tt.entry).CheckURL(t.Context(), "https://"+host); err != nil {
				t.Errorf("allowing %s: %v", tt.entry, err)
			}
		}
		for _, host := range tt.block {
			if err := n.guard(tt.entry).CheckURL(t.Context(), "https://"+host); !isBlocked(err) {
				t.Errorf("allowing %s lets %s through: %v", tt.entry, host, err)
			}
		}
	}
}

func TestAllowedLocalhostIsDialedOnlyAtLoopback(t *testing.T) {
	n := newNet(t)
	n.setRecords("localhost", "10.0.0.5")
	n.serve("[::1]:3000", hello)
	wantBody(t, n.guard("localhost").Client(), "http://localhost:3000", "HTTP/1.1 localhost:3000")
	n.wantDialed("127.0.0.1:3000", "[::1]:3000")
}

func TestAllowLiteralTrustsNoDNSName(t *testing.T) {
	for raw, want := range map[string]string{
		"http://0.0.0.0:8000/mcp": "0.0.0.0:8000", "https://[::1]": "[::1]:443", "http://LocalHost": "localhost:80",
		"http://db.corp": "", "http://notlocalhost": "", "http://localhost.example.com": "", "http://0x7f.1": "", "ftp://10.0.0.5": "",
	} {
		u, err := url.Parse(raw)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := egress.AllowLiteral(u); got.String() != want || ok != (want != "") {
			t.Errorf("AllowLiteral(%s) = %q, %t; want %q", raw, got, ok, want)
		}
	}
}

func FuzzParseAllow(f *testing.F) {
	for entry := range canonicalEntries {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		a, err := egress.ParseAllow(entry)
		if err != nil {
			return
		}
		if again, err := egress.ParseAllow(a.String()); err != nil || again != a {
			t.Fatalf("%q prints as %q, which parses as %q, %v", entry, a, again, err)
		}
		g := newNet(t).guard(entry)
		if err := g.CheckURL(t.Context(), "http://169.254.169.254/"); !isBlocked(err) {
			t.Fatalf("%q admits the metadata address: %v", entry, err)
		}
	})
}
