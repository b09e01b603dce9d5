// Package browsertest plays a person at the gateway's pages, for tests and benchmarks.
package browsertest

import (
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
)

// Callback is a redirect URI at which a Browser stops, without connecting to it.
const Callback = "http://127.0.0.1:9/callback"

// A Browser keeps cookies and follows redirects, on loopback only.
type Browser struct{ Client *http.Client }

// New returns a browser with no cookies.
func New() *Browser {
	jar, _ := cookiejar.New(nil) // it has no options to be wrong
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, fmt.Errorf("%s is not on loopback", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	return &Browser{&http.Client{Jar: jar, Transport: transport, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if strings.HasPrefix(r.URL.String(), Callback) || len(via) > 20 {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

// A Page is where a browser has come to. At the Callback it has only a URL.
type Page struct {
	URL    *url.URL
	Status int
	Header http.Header
	HTML   string
}

// Open goes to a URL.
func (b *Browser) Open(url string) (*Page, error) { return read(b.Client.Get(url)) }

var (
	formAction  = regexp.MustCompile(`<form [^>]*action="([^"]*)"`)
	hiddenInput = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)"`)
	markup      = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)
)

// Submit sends the page's form, with the given fields.
func (b *Browser) Submit(p *Page, fields url.Values) (*Page, error) {
	action := formAction.FindStringSubmatch(p.HTML)
	if action == nil {
		return nil, fmt.Errorf("the page has no form: %s", p.Text())
	}
	to, err := p.URL.Parse(html.UnescapeString(action[1]))
	if err != nil {
		return nil, err
	}
	form := url.Values{}
	for _, input := range hiddenInput.FindAllStringSubmatch(p.HTML, -1) {
		form.Set(input[1], html.UnescapeString(input[2]))
	}
	maps.Copy(form, fields)
	return read(b.Client.PostForm(to.String(), form))
}

func read(resp *http.Response, err error) (*Page, error) {
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	p := &Page{resp.Request.URL, resp.StatusCode, resp.Header, string(body)}
	if to, err := resp.Location(); err == nil {
		p.URL = to
	}
	return p, err
}

// Text returns what the page says.
func (p *Page) Text() string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(p.HTML, " "))), " ")
}

// SignIn takes a registered client, whose redirect URI is the Callback, through
// a gateway's consent page with a client key.
func (b *Browser) SignIn(ctx context.Context, gateway, clientID, key string) (*oauth2.Token, error) {
	client := oauth2.Config{
		ClientID: clientID, RedirectURL: Callback,
		Endpoint: oauth2.Endpoint{AuthURL: gateway + "/oauth/authorize", TokenURL: gateway + "/oauth/token"},
	}
	verifier := oauth2.GenerateVerifier()
	p, err := b.Open(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)))
	if err == nil {
		p, err = b.Submit(p, url.Values{"key": {key}, "do": {"allow"}})
	}
	if err != nil {
		return nil, err
	}
	return client.Exchange(context.WithValue(ctx, oauth2.HTTPClient, b.Client), p.URL.Query().Get("code"), oauth2.VerifierOption(verifier))
}

// Connect follows a link to the end of an upstream's login, which must ask for nothing.
func (b *Browser) Connect(link, key string) (*Page, error) {
	p, err := b.Open(link)
	if err == nil && strings.Contains(p.HTML, `name="key"`) {
		p, err = b.Submit(p, url.Values{"key": {key}})
	}
	if err != nil || p.Status != http.StatusOK {
		return p, err
	}
	return b.Submit(p, url.Values{"do": {"connect"}})
}
