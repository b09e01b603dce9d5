package api_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// try makes an operation's request. Of an endless stream it returns the first line.
func (w *world) try(key string, op operation) (status int, mediaType string, answer JSON) {
	w.t.Helper()
	req, _ := http.NewRequestWithContext(w.t.Context(), op.method, w.URL+api.Prefix+op.path, strings.NewReader(string(op.body)))
	if req.Close = true; key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		w.t.Fatal(err)
	}
	defer resp.Body.Close()
	line, _ := bufio.NewReader(resp.Body).ReadString('\n')
	return resp.StatusCode, resp.Header.Get("Content-Type"), JSON(line)
}

// Whoever adds a route for all administrators under a workspace need not list it
// here. Every other route is taken to be for the gateway's.
func forGatewayAdmins(op operation) bool {
	return !strings.Contains(op.template, "{ws}") || op.id == "workspace.delete" || op.id == "settings.set"
}

func TestNoRouteServesAnotherWorkspaceOrTooLowARole(t *testing.T) {
	w := newWorld(t)
	w.must("PUT", victim+"/members/ann", `{}`)
	w.must("PUT", victim+"/members/bob", `{"role":"admin"}`)
	revoked := w.must("POST", victim+"/keys", `{"name":"k","role":"admin"}`)
	w.must("DELETE", victim+"/keys/"+revoked.Text("id"), "")
	expired := w.key(victim, `{"name":"k","role":"admin","expires_in":"1ms"}`)
	demoted := w.key(victim, `{"name":"k","role":"admin","member":"bob"}`)
	w.must("PUT", victim+"/members/bob", `{}`)
	mcptest.Eventually(t, "the key expires", func() bool { status, _ := w.API(expired, "GET", "/me", ""); return status == 401 })
	callers := []struct {
		who, key   string
		status     int
		recordedIn string
	}{
		{"another workspace's administrator", w.key("/workspaces/other", `{"name":"k","role":"admin"}`), 403, "other"},
		{"its own administrator", w.key(victim, `{"name":"k","role":"admin"}`), 403, "victim"},
		{"a client", w.key(victim, `{"name":"k"}`), 401, "victim"},
		{"another workspace's client", w.Key, 401, "default"},
		{"a member", w.key(victim, `{"name":"k","member":"ann"}`), 401, "victim"},
		{"a demoted member", demoted, 401, "victim"},
		{"a revoked key", revoked.Text("key"), 401, "victim"},
		{"an expired key", expired, 401, "victim"},
		{"an unknown key", "mcpg_" + secret, 401, ""},
		{"no key", "", 401, ""},
	}
	before, log := w.state(), w.journal()
	for _, op := range w.operations() {
		for _, c := range callers {
			if c.status == 403 && op.id == "key.self" || c.who == "its own administrator" && !forGatewayAdmins(op) {
				continue
			}
			status, _, answer := w.try(c.key, op)
			if status != c.status || !slices.Equal(names(answer), []string{"detail", "status", "title"}) || strings.Contains(string(answer), "private") {
				t.Errorf("%s by %s got %d %s", op.id, c.who, status, answer)
			}
			if news := log.news(); len(news) != 1 || news[0].Text("workspace") != c.recordedIn || news[0].Text("outcome") != "refused" || strings.Contains(string(news[0]), secret) {
				t.Errorf("%s by %s left the records %s", op.id, c.who, news)
			}
		}
	}
	if w.state() != before {
		t.Error("something changed")
	}
	_, there := w.API(callers[0].key, "GET", victim, "")
	if _, absent := w.API(callers[0].key, "GET", "/workspaces/absent", ""); strings.Replace(string(there), "victim", "absent", 1) != string(absent) {
		t.Errorf("a workspace that exists gives %s, and another %s", there, absent)
	}
}

func TestAnotherWorkspacesNamesAndIDsMeanNothingInOnesOwn(t *testing.T) {
	w := newWorld(t)
	key := w.key("/workspaces/other", `{"name":"k","role":"admin"}`)
	before := w.state()
	for _, op := range w.operations() {
		op.path = strings.Replace(op.path, victim, "/workspaces/other", 1)
		want := 200
		switch {
		case op.id == "key.revoke-gateway":
			op.path, want = "/workspaces/other"+op.path, 404
		case forGatewayAdmins(op), op.method == "PUT" && op.id != "rule.replace":
			continue
		case strings.Count(op.template, "{") > 1:
			want = 404
		case op.id == "rule.test":
			want = 400
		case op.method != "GET": // it makes something of the caller's own
			continue
		}
		if status, _, answer := w.try(key, op); status != want || want == 200 && strings.Contains(string(answer), "private") {
			t.Errorf("%s got %d %s", op.id, status, answer)
		}
	}
	if w.state() != before {
		t.Error("something changed")
	}
}

// This also shows that the requests of the other walks are ones that work.
func TestEveryRouteAnswersAsDescribedAndRecordsItsChangeOnce(t *testing.T) {
	w := newWorld(t)
	own, log := w.key(victim, `{"name":"boss","role":"admin"}`), w.journal()
	for _, op := range w.operations() {
		if op.id == "backup.create" && w.Database != "" { // which is left to pg_dump
			continue
		}
		key, caller, workspace := own, "boss", "victim"
		if forGatewayAdmins(op) {
			key, caller = w.Admin, "administrator"
			if op.id != "settings.set" {
				workspace = ""
			}
		}
		status, mediaType, answer := w.try(key, op)
		described := op.spec.At("responses " + string(gatewaytest.JSONf("%d", status)))
		if mediaType, _, _ = strings.Cut(mediaType, ";"); status/100 != 2 || described == "" || status != 204 && described.At("content "+mediaType) == "" {
			t.Fatalf("%s got %d %s %s", op.id, status, mediaType, answer)
		} else if strings.Contains(string(answer), secret) {
			t.Errorf("%s gave away a secret: %s", op.id, answer)
		}
		w.conforms(op.id, op.body, op.spec.At("requestBody content application/json schema"))
		w.conforms(op.id, answer, described.At("content "+mediaType+" schema"))
		_, mediaType, answer = w.try("", op)
		if schema := op.spec.At("responses default content " + mediaType + " schema"); schema == "" && op.spec.At("parameters")+op.body != "" {
			t.Errorf("%s does not describe its errors", op.id)
		} else {
			w.conforms(op.id, answer, schema)
		}

		news := slices.DeleteFunc(log.news(), func(r JSON) bool { return r.Text("action") == "authenticate" })
		if op.method == "GET" || op.id == "rule.test" || op.id == "server.retry" {
			if len(news) > 0 {
				t.Errorf("%s left the records %s", op.id, news)
			}
		} else if len(news) != 1 || news[0].Text("action") != strings.TrimSuffix(op.id, "-gateway") || news[0].Text("workspace") != workspace ||
			news[0].Text("caller") != caller || strings.Contains(string(news[0]), secret) || strings.Contains(news[0].Text("detail"), ":false") {
			t.Errorf("%s left the records %s", op.id, news)
		}
	}
}

// conforms checks a value against a schema of the description, if there is one.
func (w *world) conforms(what string, value, schema JSON) {
	w.t.Helper()
	if schema == "" {
		return
	}
	var s jsonschema.Schema
	var instance any
	whole := strings.ReplaceAll(string(schema.With("$defs", w.spec.At("components schemas"))), "#/components/schemas/", "#/$defs/")
	if json.Unmarshal([]byte(whole), &s) != nil || json.Unmarshal([]byte(value), &instance) != nil {
		w.t.Fatalf("%s: cannot read %s, or its schema", what, value)
	}
	resolved, err := s.Resolve(nil)
	if err == nil {
		err = resolved.Validate(instance)
	}
	if err != nil {
		w.t.Errorf("%s: %s: %v", what, value, err)
	}
}

func TestTheDescriptionDeclaresEachOperationAndPathParameterOnce(t *testing.T) {
	w, seen := newWorld(t), map[string]bool{}
	for _, op := range w.operations() {
		var declared []string
		for _, p := range elements(op.spec.At("parameters")) {
			if p.Text("in") == "path" && p.At("required") == "true" {
				declared = append(declared, "{"+p.Text("name")+"}")
			}
		}
		if used := regexp.MustCompile(`\{\w+}`).FindAllString(op.template, -1); !slices.Equal(used, declared) || seen[op.id] || op.spec.Text("summary") == "" {
			t.Errorf("%s %s declares %v, or is there twice, or has no summary", op.id, op.template, declared)
		}
		seen[op.id] = true
	}
}
