package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"sync"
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
	return confirmation{ID: fmt.Sprintf("%s-%x", do, name), Action: q.Self(), Token: q.Token(), Do: do, Label: label, Name: name, Question: question}
}
