package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// locate finds the gateway: at --url, or serving from --data, or else in its store.
func (r *remote) locate() (a address, err error) {
	key := strings.TrimSpace(os.Getenv(adminKeyVariable))
	if base := r.flag("url"); base != "" {
		if key == "" {
			return a, fmt.Errorf("--url names a gateway elsewhere, and needs an administrator's key in %s", adminKeyVariable)
		}
		return address{URL: base, Key: key}, nil
	}
	data := r.flag("data")
	if a, err = announced(data); !errors.Is(err, os.ErrNotExist) {
		a.Key = cmp.Or(key, a.Key) // whoever gives a key acts as its holder
		return a, err
	}
	database := os.Getenv(databaseVariable)
	_, err = os.Stat(filepath.Join(data, "gateway.db"))
	if hasStore := err == nil || database != ""; hasStore && worksOnStore(r.cmd) {
		return r.openStore(store.Place{Dir: data, Database: database, MustExist: true}, key)
	}
	return a, fmt.Errorf("no gateway is serving from %s; start one with `mcp-gateway serve`, or name its --data or --url", data)
}

// openStore serves the API from the store alone, for as long as the command runs.
func (r *remote) openStore(at store.Place, key string) (a address, err error) {
	s, err := at.Open(r.cmd.Context()) // first, since app.Open would create a store in a mistyped database
	if err != nil {
		return a, err
	}
	s.Close()
	gw, _, err := app.Open(r.cmd.Context(), app.Options{ConfigOptional: true, Untraced: true, Data: at.Dir, Database: at.Database, Log: newLog(r.cmd)})
	if err != nil {
		return a, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return a, errors.Join(err, gw.Close())
	}
	go gw.ServeAPI(r.cmd.Context(), listener)
	r.cleanups = append(r.cleanups, func() { gw.Close() }, func() { listener.Close() })
	a = localAddress("http://"+listener.Addr().String(), &gw.Registry.Keys)
	if gw.Registry.Keys.Holder(key) != nil {
		a.Key = key
	}
	return a, nil
}
