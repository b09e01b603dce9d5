package signin

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
	"sync"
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

// Sentence turns an error's text into one.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

func (v *visit) show(status int, p page) {
	p.Token = v.formToken()
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_ = pageTemplate().Execute(v.w, p) // a failed write has nobody to be reported to
}
