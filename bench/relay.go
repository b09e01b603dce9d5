//go:build linux

package main

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// newRelay is the least forwarder that package upstream allows: it splits a
// request, makes the call, and writes the result under the request's ID.
func newRelay(url string, client *http.Client) http.HandlerFunc {
	conn := upstream.Open(upstream.Server{URL: url}, &upstream.Options{Client: client})
	forward := func(w http.ResponseWriter, r *http.Request) error {
		body := scratch.Get().(*bytes.Buffer)
		defer scratch.Put(body)
		body.Reset()
		if _, err := body.ReadFrom(r.Body); err != nil {
			return err
		}
		m, err := wire.Parse(body.Bytes())
		if err != nil {
			return err
		}
		reply, err := conn.Call(r.Context(), &upstream.Request{Method: m.Method, Params: m.Params})
		if err != nil {
			return err
		}
		defer reply.Release()
		response := (&wire.Message{ID: m.ID, Result: reply.Result}).Encode("", "")
		defer response.Release()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(response.B)))
		_, err = w.Write(response.B)
		return err
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := forward(w, r); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}
}
