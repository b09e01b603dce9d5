package console

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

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
