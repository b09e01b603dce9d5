package store_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// The dumps in testdata hold what fill wrote when they were made, under this key.
const dumpKey = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="

var (
	never  = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	held   = store.Approval{ID: "held", Workspace: "w", Key: "k", Digest: []byte{0, 1}, Expires: never, Body: []byte("approval")}
	pinned = store.PinsKey{Workspace: "w", Server: "s", Address: "a"}
)

func secret(i int) store.Secret[int] {
	return store.Secret[int]{Workspace: "w", Server: "s", Kind: "grant", Name: fmt.Sprint(i)}
}

const secrets = 40 // more than a rotation reads at once

// fill puts something in every table, and closes the store.
func fill(t *testing.T, at store.Place) {
	s, ctx := storetest.Open(t, at), t.Context()
	log := audit.Open(s, slog.New(slog.DiscardHandler))
	must(t, log.Add(&audit.Record{Workspace: "w", Tool: "folded", Arguments: []byte(`"first"`)}))
	_, err := log.Prune(ctx, "w", time.Unix(1, 0))
	must(t, err, log.Close(), s.SaveServerMemory(ctx, "w", "s", "print", []byte("memory")), s.SaveSession(ctx, "id", "k", []byte("session")))
	must(t, s.Write(ctx, func(tx *store.Tx) (err error) {
		for i := range secrets {
			err = errors.Join(err, secret(i).Put(tx, i, []time.Time{{}, never}[i%2]))
		}
		sealed := fmt.Appendf(nil, "%q", s.Vault.Seal([]byte("server"), store.DocumentBinding("w", "server", "s")))
		return errors.Join(err, tx.Put("w", "server", "s", sealed), tx.Put("w", "rules", "", []byte("[]")), tx.Put("w", "member", "gone", nil),
			tx.SavePins(pinned, 1, []byte("pins")), tx.AddApproval(held),
			log.AddWithin(tx, &audit.Record{Workspace: "w", Tool: "recent", Arguments: []byte(`"second"`)}))
	}), s.Close())
}

// wantWhole reads all that fill wrote.
func wantWhole(t *testing.T, at store.Place) {
	t.Helper()
	s, ctx := storetest.Open(t, at), t.Context()
	defer s.Close()
	var got []string
	note := func(value []byte, err error) {
		t.Helper()
		must(t, err)
		got = append(got, string(value))
	}
	documents, err := s.DocumentsAfter(ctx, 0)
	must(t, err)
	for _, d := range documents {
		if d.Workspace == "w" && d.Kind == "server" {
			note(s.Unseal(strings.Trim(string(d.Body), `"`), store.DocumentBinding(d.Workspace, d.Kind, d.Name)))
		} else if d.Workspace == "w" {
			note(fmt.Appendf(nil, "%s:%s:%t", d.Kind, d.Body, d.Body == nil), nil)
		}
	}
	note(s.ServerMemory(ctx, "print"))
	note(s.Session(ctx, "id", "k"))
	note(s.Pins(ctx, pinned))
	note(s.Approval(ctx, "w", "held"))
	waiting, err := s.WaitingPins(ctx, "w")
	note(fmt.Append(nil, waiting), err)
	pending, err := s.PendingApprovalIDs(ctx, "w")
	note(fmt.Append(nil, pending), err)
	log := audit.Open(s, slog.New(slog.DiscardHandler))
	defer log.Close()
	for _, tool := range []string{"folded", "recent"} {
		for r, err := range log.Each(ctx, "w", audit.Filter{Tool: tool}) {
			must(t, err)
			note(r.Arguments, nil)
		}
	}
	if got, want := strings.Join(got, " "), `server rules:[]:false member::true memory session pins approval [{w s a}] [held] "first" "second"`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for i := range secrets {
		if value, err := secret(i).Read(ctx, s); err != nil || value != i {
			t.Errorf("secret %d is %d, %v", i, value, err)
		}
	}
}

func restore(t *testing.T, at store.Place, dumps ...string) {
	for i, name := range dumps {
		script, err := os.ReadFile("testdata/" + name)
		must(t, err)
		dumps[i] = string(script)
	}
	storetest.Exec(t, at, dumps...)
}

func TestAStoreOfTheFirstFormatOpensWhole(t *testing.T) {
	t.Setenv(vault.KeyVariable, dumpKey)
	at := storetest.SQLite(t)
	restore(t, at, "version1.sql")
	s := storetest.Open(t, at)
	keys, keysErr := s.DocumentsAfter(t.Context(), 0)
	memory, memoryErr := s.ServerMemory(t.Context(), "print")
	session, sessionErr := s.Session(t.Context(), "id", "k1")
	must(t, keysErr, memoryErr, sessionErr)
	want := []store.Document{{Workspace: "default", Kind: "key", Name: "k1", Version: 1, Body: []byte(
		`{"name":"laptop","role":"client","hash":"01","created_at":"1970-01-01T00:00:01Z","revoked_at":"2027-01-02T19:17:40Z"}`)}}
	if !reflect.DeepEqual(keys, want) || string(memory) != `{"a":1}` || string(session) != `{"b":2}` {
		t.Errorf("got %+v, %s and %s", keys, memory, session)
	}

	t.Setenv(vault.KeyVariable, "B"+dumpKey[1:])
	_, err := at.Open(t.Context())
	wantError(t, err, "another secret key than the one in "+vault.KeyVariable)
}

func TestAStoreOfFormatFourOpensWhole(t *testing.T) {
	t.Setenv(vault.KeyVariable, dumpKey)
	storetest.Each(t, func(t *testing.T, at store.Place) {
		at.Vault = nil
		restore(t, at, "version4.sql", "version4.postgres.sql")
		wantWhole(t, at)

		// A gateway wrote the workspace default.
		gw, _, err := app.Open(t.Context(), app.Options{ConfigOptional: true, Data: at.Dir, Database: at.Database, Log: slog.New(slog.DiscardHandler)})
		must(t, err)
		defer gw.Close()
		stored, key := gw.Registry.Get("default").Definition().Stored, gw.Registry.Keys.Holder("mcpg_o4eltwb3qojfsu2x5lmu2bkfwh")
		bank := stored.Servers["bank"]
		got, err := json.Marshal([]any{bank.Headers, bank.Limit, bank.Disabled, stored.Members["ann"].Toolset, stored.Toolsets["few"].Tools,
			stored.Rules[0].When, stored.Settings.Limits.Key, key != nil && key.Member == "ann", gw.Registry.Get("team") != nil})
		if want := `[{"X-Token":"hunter2"},{"rate":"5/s"},true,"few",["pay"],"args.n>1",{"rate":"9/s"},true,true]`; err != nil || string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}

		fresh := storetest.SQLite(t)
		if at.Database != "" {
			fresh = storetest.Postgres(t)
		}
		storetest.Open(t, fresh)
		if diff := cmp.Diff(columns(t, fresh), columns(t, at)); diff != "" {
			t.Errorf("a migration that had run was changed:\n%s", diff)
		}
	})
}
