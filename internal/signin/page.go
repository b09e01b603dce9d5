package signin

import (
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

var (
	//go:embed page.html
	pageHTML string
	// Palette is the CSS that gives all of the gateway's pages their colours.
	//
	//go:embed palette.css
	Palette string
	//go:embed page.css
	layoutCSS string
	pageCSS   = Palette + layoutCSS

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"style": func() template.CSS { return template.CSS(pageCSS) }}).Parse(pageHTML))
	})
	// It has no form-action, which would also stop the redirect after a form.
	pagePolicy = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hashed(pageCSS)) + "'"
)

// A page is what a browser is shown. Buttons make it a form, and the first is the main one.
type page struct {
	Title            string
	Text             []string
	Facts            []pair
	Warning, Problem string
	Link             *pair

	Action, Token string
	Workspaces    []string
	KeyLabel      string
	Buttons       []pair
}

type pair struct{ Name, Value string }

// A visit is a browser's request.
type visit struct {
	*Service
	w       http.ResponseWriter
	r       *http.Request
	session session
}

// visit returns nil if it has answered the request.
func (s *Service) visit(w http.ResponseWriter, r *http.Request) *visit {
	for name, value := range map[string]string{
		"Content-Security-Policy": pagePolicy, "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff",
		"Cache-Control": "no-store", "Referrer-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	v := &visit{Service: s, w: w, r: r}
	if r.Method == http.MethodGet && s.baseFor(r) != s.Base { // as localhost for 127.0.0.1, which has other cookies
		v.redirect(s.Base + r.URL.RequestURI())
		return nil
	}
	if err := v.resume(); err != nil {
		f := s.faultOf(r, err)
		v.show(f.status, page{Title: "That did not work", Problem: Sentence(f.Description)})
		return nil
	}
	return v
}

var errForeignForm = bad("", "this form has expired, or did not come from the gateway; go back, reload the page and try again").as(http.StatusForbidden)

// page serves a route that people open.
func (s *Service) page(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		v := s.visit(w, r)
		if v == nil {
			return
		}
		var err error
		if r.Method == http.MethodPost && !v.sentOwnForm() {
			err = errForeignForm
		} else {
			err = handle(v)
		}
		if err != nil {
			f := s.faultOf(r, err)
			v.show(f.status, page{Title: "That did not work", Problem: Sentence(f.Description)})
		}
	})
}

// Sentence turns an error's text into one.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

func (v *visit) formToken() string {
	return base64.RawURLEncoding.EncodeToString(hashed("form " + v.session.Browser))
}

// sentOwnForm reports whether a form is one that the gateway showed this browser.
// The browser's own word will do, since a sign-in in another tab changes the token.
func (v *visit) sentOwnForm() bool {
	return v.r.Header.Get("Sec-Fetch-Site") == "same-origin" ||
		subtle.ConstantTimeCompare([]byte(v.r.PostFormValue("token")), []byte(v.formToken())) == 1
}

// cookieName differs for each gateway, since those on one host share their cookies.
func (v *visit) cookieName(name string) string {
	name = fmt.Sprintf("%s-%.3x", name, hashed(v.Base))
	if v.secure() {
		return "__Host-mcp-gateway-" + name
	}
	return "mcp-gateway-" + name
}

func (v *visit) cookie(name string) string {
	if c, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return c.Value
	}
	return ""
}

// setCookie deletes it if the lifetime is negative.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) show(status int, p page) {
	p.Token = v.formToken()
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_ = pageTemplate().Execute(v.w, p) // a failed write has nobody to be reported to
}

func (v *visit) redirect(to string) {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
}
