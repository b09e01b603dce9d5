package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

//go:embed pages assets
var files embed.FS

// templates are parsed on first use, so that a gateway that only forwards does not hold them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"asset": assetPath, "chart": chartOf, "diff": diffOf, "prose": prose, "revealed": revealed, "visible": visible,
		"json": prettyJSON, "whole": wholeJSON, "count": count, "plural": plural, "ago": ago, "millis": millis, "encoded": encoded,
		"list": listed, "words": words, "tone": tone,
	}).ParseFS(files, "pages/*.html"))
})

// A view is what a page's template is given.
type view[Data any] struct {
	*request
	Title string
	Data  Data
}

// show renders the template of a name, within the layout.
func show[Data any](q *request, name, title string, data Data) error {
	var page bytes.Buffer
	for _, part := range []string{"top", name + ".html", "bottom"} {
		if err := templates().ExecuteTemplate(&page, part, view[Data]{q, title, data}); err != nil {
			return err
		}
	}
	q.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	q.w.WriteHeader(q.status)
	_, _ = page.WriteTo(q.w) // the browser has gone
	return nil
}

// A confirmation is a button that asks before its action is done.
type confirmation struct{ ID, Action, Token, Do, Label, Name, Question string }

// Confirm returns one for the action do, which gets the name as its target.
func (q *request) Confirm(do, label, name, question string) confirmation {
	return confirmation{fmt.Sprintf("%s-%x", do, name), q.Self(), q.Token(), do, label, name, question}
}

type asset struct {
	body    []byte
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	for name, before := range map[string]string{"console.css": signin.Palette, "console.js": "", "icon.svg": ""} {
		body, _ := files.ReadFile("assets/" + name) // it is embedded
		body = append([]byte(before), body...)
		all[name] = asset{body, fmt.Sprintf("%.6x", sha256.Sum256(body))}
	}
	return all
})

func assetPath(name string) string { return "/assets/" + name + "?v=" + assets()[name].version }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	a, found := assets()[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// Not by package mime, whose answer depends on the machine.
	w.Header().Set("Content-Type", map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(a.body)
}
