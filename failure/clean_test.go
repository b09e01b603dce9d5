package failure_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgateway/mcp-gateway/failure"
)

func detail(text string, secrets ...string) string {
	return failure.Secrets(secrets).Classify(errors.New(text)).Detail
}

var cleaned = map[string]string{
	" a\r\n\tb\u2028c\x00\x1b\u009b\u202e\u200b\U000E0041\uFE0F\u3164d\xff": "a b cd\uFFFD",

	`Post "https://me:pw@h.example:8443/k/mcp?a=b c#d": EOF`: `Post "https://h.example:8443": EOF`,
	"see HTTPS://h.example/key, or (wss://[::1]:80/key).":    "see HTTPS://h.example, or (wss://[::1]:80).",
	`{"url":"https:\/\/h.example\/key","n":1}`:               `{"url":"https://h.example","n":1}`,
	"postgres://me:p@ss@db/app":                              "postgres://db",
	"https://me:pass/word@h.example":                         "[redacted]",
	"https://me:pa,ss/word@h.example":                        "[redacted]",
	"ht\u200btps://h.example/key":                            "https://h.example",
	"next https%3A%2F%2Fh.example%2Fkey":                     "next [redacted]",
	"Cannot POST /mcp?k=abc":                                 "Cannot POST /mcp",

	"Authorization: Bearer abc.def-1":           "Authorization: Bearer [redacted]",
	"sent basic dTpw, got 401":                  "sent basic [redacted], got 401",
	`sent Bearer "abc"`:                         `sent Bearer "[redacted]"`,
	"Authorization: Token abc":                  "Authorization: Token [redacted]",
	"bad eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln !": "bad [redacted] !",
	"api_key=abc&user=me&clientSecret=def":      "api_key=[redacted]&user=me&clientSecret=[redacted]",
	`{"password": "a \" b","n":1}`:              `{"password": [redacted],"n":1}`,
	`"{\"token\":\"a b\"}"`:                     `"{\"token\":[redacted]}"`,
	"{'X-Api-Key': 'a b'}":                      "{'X-Api-Key': [redacted]}",
	"auth: token: abc":                          "auth: token: [redacted]",
	"password:1234":                             "password:[redacted]",
	"Cookie: a=b; sid=c; other=d":               "Cookie: [redacted]",
	"Incorrect API key provided: sk-abc123":     "Incorrect API key provided: [redacted]",
}

func TestDetailHidesWhatLooksSecret(t *testing.T) {
	for text, want := range cleaned {
		if got := detail(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
		if again := detail(want); again != want {
			t.Errorf("cleaning %q again gave %q", want, again)
		}
	}
}

func TestDetailKeepsOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"Bearer token is missing",
		"Basic authentication required.",
		`Bearer realm="mcp"`,
		"invalid token: expired",
		"Unauthorized: sign in first",
		"dial tcp auth:8443: connect: connection refused",
		`Post "https://my-auth": unexpected EOF`,
		`Post "https://my-auth:8443": EOF`,
		"größe 太大 🙂",
	} {
		if got := detail(text, "", "1", "token"); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestSecretsAreMaskedInEveryForm(t *testing.T) {
	const secret = `p@ss/w+rd <"é">?~~`
	asJSON, _ := json.Marshal(secret)
	for _, form := range []string{
		secret,
		url.QueryEscape(secret),
		url.PathEscape(secret),
		"p%40ss%2fw%2brd+%3c%22%c3%a9%22%3e%3f~~",
		strings.Trim(string(asJSON), `"`),
		`p@ss\/w+rd <\"\u00e9\">?~~`,
		base64.StdEncoding.EncodeToString([]byte(secret)),
		base64.RawURLEncoding.EncodeToString([]byte(secret)),
		"p@ss/w+\u200brd\n<\"é\">?~~",
	} {
		if got := detail("saw "+form+" here", secret); got != "saw [redacted] here" {
			t.Errorf("%q became %q", form, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		login := base64.StdEncoding.EncodeToString([]byte(user + secret + "!"))
		if got := (failure.Secrets{secret}).Mask(login); len(strings.Replace(got, "[redacted]", "", 1)) > 12 {
			t.Errorf("%q became %q", login, got)
		}
	}
}

func TestMask(t *testing.T) {
	for _, c := range []struct {
		secrets    failure.Secrets
		text, want string
	}{
		{nil, "a\x1b\r\n  https://h.example/p\n", "a\x1b\r\n  https://h.example/p\n"},
		{failure.Secrets{"abcdef", "abcdefghi"}, "abcdefghi\nabcdef", "[redacted]\n[redacted]"},
		{failure.Secrets{"abcdefgh", "efghijkl"}, "(abcdefghijkl)", "([redacted])"},
		{failure.Secrets{"Bearer abc123"}, "no such token abc123", "no such token [redacted]"},
		{failure.Secrets{"Basic bWU6aHVudGVyMg=="}, "me, hunter2", "me, [redacted]"},
		{failure.Secrets{"https://h.example/s/0123456789ab/mcp?k=abcdef"}, "h.example: 0123456789ab, abcdef", "h.example: [redacted], [redacted]"},
		{failure.Secrets{"abc%2Fdef"}, "abc/def", "[redacted]"},
		{failure.Secrets{"hunter2\n"}, "hunter2 is wrong", "[redacted] is wrong"},
		{failure.Secrets{"line-one\nline-two"}, "line-one\nline-two\n> line-two", "[redacted]\n\n> [redacted]"},
	} {
		if got := c.secrets.Mask(c.text); got != c.want {
			t.Errorf("%q in %q gave %q, want %q", c.secrets, c.text, got, c.want)
		}
	}
}

func TestAMaskedOriginDoesNotExposeItsPath(t *testing.T) {
	if got := detail("at https://h.example/key now", "https://h.example"); got != "at [redacted] now" {
		t.Errorf("got %q", got)
	}
}

func TestTheCutNeverExposesPartOfASecret(t *testing.T) {
	const secret = "QRSTUVWXYZQRSTUVWXYZ"
	for n := failure.MaxDetail - len(secret); n <= failure.MaxDetail; n++ {
		text := strings.Repeat("x", n) + secret + " and so on"
		if got := detail(text, secret); strings.Contains(got, "Q") {
			t.Errorf("got %q", got)
		}
		// The secret may become known only after the detail was cut.
		if got := (failure.Secrets{secret}).Classify(failure.Classify(errors.New(text))); strings.Contains(got.Detail, secret[:6]) {
			t.Errorf("got %q", got.Detail)
		}
	}
}

func FuzzDetail(f *testing.F) {
	for text := range cleaned {
		f.Add(text, text)
	}
	f.Add(strings.Repeat("é", 200), strings.Repeat("key=a ", 99))
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Zq9/Zq9+Zq9"
		got := detail(before+secret+after, secret)
		if len(got) > failure.MaxDetail || !utf8.ValidString(got) || strings.Contains(got, secret) ||
			strings.ContainsFunc(got, func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }) {
			t.Errorf("got %q", got)
		}
		if !strings.Contains(detail(before+" "+after), "Zq9") && !strings.Contains(before+after, "Zq") {
			if got := detail(before + " https://me:Zq9@h.example/Zq9?a=Zq9 " + after); strings.Contains(got, "Zq9") {
				t.Errorf("a URL shows in %q", got)
			}
		}
		if masked := (failure.Secrets{after}).Mask(before); strings.Count(masked, "\n") != strings.Count(before, "\n") {
			t.Errorf("lines changed in %q", masked)
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	const line = `Post "https://h.example/mcp": token=abc hunter2 `
	for name, repeats := range map[string]int{"50B": 1, "100KB": 2_000, "1MB": 20_000} {
		err := errors.New(strings.Repeat(line, repeats))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = failure.Secrets{"hunter2"}.Classify(err)
			}
		})
	}
}
