package signin

import (
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"
)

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
		v.fail(err)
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
		if r.Method == http.MethodPost && !v.sentOwnForm() {
			v.fail(errForeignForm)
		} else if err := handle(v); err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) fail(err error) {
	f := v.faultOf(v.r, err)
	v.show(f.status, page{Title: "That did not work", Problem: Sentence(f.Description)})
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

func (v *visit) redirect(to string) {
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
}
