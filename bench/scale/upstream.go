//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
)

const toolsEach = 30

// An upstream is every server, each under its number. Once it has aged, every
// tenth is broken and three have changed a tool.
type upstream struct{ aged atomic.Bool }

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var server int
	var req struct {
		ID     json.RawMessage
		Method string
	}
	_, _ = fmt.Sscanf(r.URL.Path, "/%d", &server)
	err, aged := json.NewDecoder(r.Body).Decode(&req), u.aged.Load()
	answer := func(member string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, req.ID, member)
	}
	switch {
	case aged && server%10 == 5:
		w.WriteHeader(http.StatusBadGateway)
	case err != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case req.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case req.Method == "initialize":
		answer(`"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`)
	case req.Method == "tools/list":
		answer(`"result":{"tools":[` + tools(server, aged && server < 3) + `]}`)
	case req.Method == "tools/call":
		answer(`"result":{"content":[{"type":"text","text":"done"}]}`)
	default:
		answer(`"error":{"code":-32601,"message":"unknown method"}`)
	}
}

var (
	verbs = strings.Fields("get list create update delete search")
	nouns = strings.Fields("issue page invoice message branch")
	prose = strings.Fields(`the a of to in for with by from and or that which given each all returns reads writes finds changes
		account address amount archive author board calendar channel comment content customer database date document draft
		event field file filter folder group history identifier label limit link member name number order owner payment
		permission project query record repository request result review schedule status summary task team text title user version`)
)

// tools returns a server's definitions. Each description has a word that no other has, and 30 common ones.
func tools(server int, changed bool) string {
	random, all := rand.New(rand.NewPCG(2, uint64(server))), make([]string, toolsEach)
	for i := range all {
		words := []string{fmt.Sprintf("model%dx%d", server, i)}
		for range 30 {
			words = append(words, prose[random.IntN(len(prose))])
		}
		if changed && i == 1 {
			words = append(words, "and more")
		}
		all[i] = fmt.Sprintf(`{"name":"%s_%s","description":%q,"annotations":{"readOnlyHint":%t},"inputSchema":{"type":"object",`+
			`"properties":{"id":{"type":"string","description":"Which one."},"limit":{"type":"integer"}}}}`,
			verbs[i/len(nouns)], nouns[i%len(nouns)], strings.Join(words, " "), i < 2*len(nouns))
	}
	return strings.Join(all, ",")
}
