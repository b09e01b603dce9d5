package console

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

// maxPasted bounds the servers of one pasted config, which are all probed at once.
const maxPasted = 50

// A candidate is a server that may be added. Its fields' names begin with its prefix.
type candidate struct {
	Prefix string
	Probe  *admin.Probe // nil unless it has just been probed
}

type addPage struct {
	Candidates []candidate
	Skipped    []config.Pasted
	Added      []string
}

func showAddServer(q *request) error { return q.showAdding(addPage{}) }

func (q *request) showAdding(p addPage) error { return show(q, "add-server", "Add a server", p) }

// readPasted turns a URL or a config into a form for each of its servers.
func readPasted(q *request) error {
	pasted, err := config.ReadPasted(q.Form.Get("pasted"))
	if err != nil {
		return invalid.Within("pasted", err)
	} else if len(pasted) > maxPasted {
		return invalid.Field("pasted", "it has %d servers, and at most %d can be added at once", len(pasted), maxPasted)
	}
	var p addPage
	for i, server := range pasted {
		if server.Problem != "" {
			p.Skipped = append(p.Skipped, server)
			continue
		}
		prefix, headers := fmt.Sprintf("s%d.", i), ""
		for _, name := range slices.Sorted(maps.Keys(server.Headers)) {
			headers += name + ": " + server.Headers[name] + "\n"
		}
		q.Form.fill(map[string]string{prefix + "name": server.Name, prefix + "url": server.URL, prefix + "headers": headers, prefix + "chosen": "on"})
	}
	p.Candidates = q.probe()
	if p.Candidates == nil {
		q.reject("", invalid.Field("pasted", "it has no server that can be added here"))
	}
	return q.showAdding(p)
}

func checkCandidates(q *request) error { return q.showAdding(addPage{Candidates: q.probe()}) }

func (q *request) probe() []candidate {
	return q.eachCandidate(func(c *candidate, req admin.ServerRequest) error {
		probe, err := q.scope.ProbeServer(q.ctx, req)
		if err == nil {
			c.Probe = &probe
		}
		return err
	})
}

// addCandidates adds those that are chosen. Any that cannot be added stay in the form.
func addCandidates(q *request) error {
	var p addPage
	var mu sync.Mutex
	p.Candidates = q.eachCandidate(func(c *candidate, req admin.ServerRequest) error {
		_, err := q.scope.AddServer(q.ctx, req)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			c.Prefix, p.Added = "", append(p.Added, req.Name)
		}
		return err
	})
	p.Candidates = slices.DeleteFunc(p.Candidates, func(c candidate) bool { return c.Prefix == "" })
	slices.Sort(p.Added)
	switch {
	case q.Form.Failed():
		return q.showAdding(p)
	case len(p.Added) == 0:
		q.reject("", &admin.Error{Status: http.StatusBadRequest, Message: "choose a server to add"})
		return q.showAdding(p)
	case len(p.Added) == 1:
		return q.redirect(q.within("/servers/"+p.Added[0]), "added")
	}
	return q.redirect(q.within("/servers"), "added")
}

// eachCandidate returns the form's servers, after doing something with all the chosen ones at once.
func (q *request) eachCandidate(do func(*candidate, admin.ServerRequest) error) (all []candidate) {
	for i := range maxPasted {
		if prefix := fmt.Sprintf("s%d.", i); q.Form.values.Has(prefix + "name") {
			all = append(all, candidate{Prefix: prefix})
		}
	}
	readers := make([]*reader, len(all))
	var running sync.WaitGroup
	for i := range all {
		in := q.read(all[i].Prefix)
		readers[i] = in
		if !in.checked("chosen") {
			continue
		}
		req := admin.ServerRequest{Name: in.Get("name"), URL: in.Get("url"), Headers: in.headers(), OAuth: oauth.Settings{
			ClientID: in.Get("oauth.client_id"), ClientSecret: in.Get("oauth.client_secret"), Shared: in.checked("oauth.shared"),
		}}
		if in.err == nil {
			running.Go(func() { in.err = do(&all[i], req) })
		}
	}
	running.Wait()
	for _, in := range readers {
		if in.err != nil {
			q.reject(in.prefix, in.err)
		}
	}
	return all
}
