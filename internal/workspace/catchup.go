package workspace

import (
	"context"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A draft is a workspace as the documents read so far leave it.
type draft struct {
	*Workspace
	stored   Stored
	changed  part
	reviewed []string
	decided  bool
}

// A batch is documents that are read together. Nothing is in force until all
// have been understood, so a change never shows by halves.
type batch struct {
	*Registry
	workspaces map[string]*Workspace
	drafts     map[*Workspace]*draft
	keys       []identity.StoredKey
}

// catchUp applies what has been stored since it last ran. It needs r.mu.
func (r *Registry) catchUp(ctx context.Context) error {
	documents, err := r.Store.DocumentsAfter(ctx, r.version)
	if err != nil || len(documents) == 0 {
		return err
	}
	before := *r.all.Load()
	b := &batch{Registry: r, workspaces: maps.Clone(before), drafts: map[*Workspace]*draft{}}
	for _, d := range documents {
		if err := b.read(d); err != nil {
			return fmt.Errorf("the stored %s %q of workspace %q: %w", d.Kind, d.Name, d.Workspace, err)
		}
	}
	r.version = documents[len(documents)-1].Version

	// Revocations go first, or a member who is added would revive a namesake's keys for a moment.
	for _, key := range b.keys {
		if !key.Revoked.IsZero() {
			r.Keys.Put(key)
		}
	}
	for _, d := range b.drafts {
		if b.workspaces[d.Name] == d.Workspace {
			b.apply(d)
		}
	}
	r.all.Store(&b.workspaces)
	for _, key := range b.keys {
		r.Keys.Put(key)
	}
	for name, w := range before {
		if b.workspaces[name] != w {
			r.background.Go(w.close)
		}
		if b.workspaces[name] == nil {
			r.Keys.SetMembers(name, nil)
		}
	}
	return nil
}

func (b *batch) apply(d *draft) {
	b.redefine(d.Workspace, d.stored, d.changed)
	for _, name := range d.reviewed {
		if s := d.Gateway.Fleet.Server(name); s != nil {
			s.Rebuild()
		}
	}
	if d.decided {
		d.Gateway.Desk.Wake()
	}
}

func (b *batch) draft(w *Workspace) *draft {
	if b.drafts[w] == nil {
		s := w.Definition().Stored
		s.Servers, s.Members, s.Toolsets = overlay(s.Servers, nil), overlay(s.Members, nil), overlay(s.Toolsets, nil)
		s.People, s.Logins = overlay(s.People, nil), overlay(s.Logins, nil)
		b.drafts[w] = &draft{Workspace: w, stored: s}
	}
	return b.drafts[w]
}

func (b *batch) read(doc store.Document) (err error) {
	if isSealed(doc.Kind) && doc.Body != nil {
		var sealed string
		if err = json.Unmarshal(doc.Body, &sealed); err == nil {
			doc.Body, err = b.Store.Unseal(sealed, store.DocumentBinding(doc.Workspace, doc.Kind, doc.Name))
		}
		if err != nil {
			return err
		}
	}
	switch w := b.workspaces[doc.Workspace]; {
	case doc.Kind == kindKey && doc.Body == nil:
		b.Keys.Forget(doc.Workspace, doc.Name)
	case doc.Kind == kindKey:
		var key identity.StoredKey
		err = json.Unmarshal(doc.Body, &key)
		key.Workspace, key.ID = doc.Workspace, doc.Name
		b.keys = append(b.keys, key)
	case doc.Kind == kindWorkspace && doc.Body == nil:
		delete(b.workspaces, doc.Workspace)
	case doc.Kind == kindWorkspace:
		var created workspaceDocument
		err = json.Unmarshal(doc.Body, &created)
		b.workspaces[doc.Workspace] = b.newWorkspace(doc.Workspace, created.Created)
		b.draft(b.workspaces[doc.Workspace]).changed = everything
	case w != nil: // or else it is what remains of a deleted one
		err = b.draft(w).read(doc)
	}
	return err
}

func (d *draft) read(doc store.Document) error {
	switch doc.Kind {
	case kindReviewed:
		d.reviewed = append(d.reviewed, doc.Name)
		return nil
	case kindDecided:
		d.decided = true
		return nil
	case kindLogin:
		d.changed |= servers
		return update(d.stored.Logins, loginKey(doc.Name), doc)
	case kindServer:
		d.changed |= servers
		added, err := decode[config.Added](doc)
		delete(d.stored.Servers, doc.Name)
		if doc.Body != nil {
			d.stored.Servers[doc.Name] = Server{added, added.Server(doc.Name)}
		}
		return err
	}
	var err error
	d.changed |= governance
	switch doc.Kind {
	case kindMember:
		err = update(d.stored.Members, doc.Name, doc)
	case kindPerson:
		err = update(d.stored.People, doc.Name, doc)
	case kindToolset:
		err = update(d.stored.Toolsets, doc.Name, doc)
	case kindRules:
		d.stored.Rules, err = decode[[]policy.Rule](doc)
	case kindSettings:
		d.stored.Settings, err = decode[config.Settings](doc)
	}
	return err
}

// decode returns the zero value for a deleted document.
func decode[T any](doc store.Document) (value T, err error) {
	if doc.Body != nil {
		err = json.Unmarshal(doc.Body, &value)
	}
	return value, err
}

func update[K comparable, T any](all map[K]T, key K, doc store.Document) (err error) {
	delete(all, key)
	if doc.Body != nil {
		all[key], err = decode[T](doc)
	}
	return err
}
