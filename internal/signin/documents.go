package signin

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/failure"
)

const (
	maxDocumentSize = 16 << 10
	maxDocumentURL  = 512
	fetchTimeout    = 10 * time.Second
)

// A document describes a client whose ID is the URL of its metadata.
type document struct {
	client *client
	stale  time.Time
}

// described returns any kind of client, with its name and redirect URIs.
func (s *Service) described(r *http.Request, id string) (*client, error) {
	c, err := s.known(r, id)
	if err != nil || c.static || !isDocument(id) {
		return c, err
	}
	documents := &s.settings.Load().documents
	d, known := documents.get(id)
	if known && now().Before(d.stale) {
		return d.client, nil
	}
	if err := s.documentFetches.admit(r); err != nil {
		if known { // so that a flood does not shut out the clients in use
			return d.client, nil
		}
		return nil, err
	}
	if d, err = s.fetchDocument(r.Context(), id); err == nil && now().Before(d.stale) {
		documents.put(d.client.ID, d, d.stale.Add(24*time.Hour))
	}
	return d.client, err
}

func (s *Service) fetchDocument(ctx context.Context, id string) (d document, err error) {
	u, err := url.Parse(id)
	if err != nil || len(id) > maxDocumentURL || len(u.Path) < 2 || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") || u.User != nil || strings.Contains(id, "#") {
		return d, bad("invalid_client", "a client ID that is a URL must have a path, and no dot segment, user name or fragment")
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return d, errUnknownClient
	}
	req.Header.Set("Accept", "application/json")
	resp, err := s.settings.Load().client.Do(req)
	if f := failure.Classify(err); f != nil { // whose detail would tell a stranger about the network
		s.Log.Warn("cannot fetch a client's metadata document", "host", u.Host, "reason", f.Reason, "detail", f.Detail)
		return d, bad("invalid_client", "the client's metadata document could not be fetched; the gateway's log says why")
	} else if err != nil {
		return d, err
	}
	defer resp.Body.Close()
	var m struct {
		clientMetadata
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	switch {
	case resp.StatusCode != http.StatusOK:
		return d, bad("invalid_client", "the client's metadata document answered HTTP %d", resp.StatusCode)
	case json.UnmarshalRead(io.LimitReader(resp.Body, maxDocumentSize), &m) != nil || m.Name == "":
		return d, bad("invalid_client", "the client's metadata document must be a JSON object of at most %d KiB, with a client_name", maxDocumentSize>>10)
	case m.ID != id:
		return d, bad("invalid_client", "the client's metadata document has another client_id than its URL")
	case m.AuthMethod != "" && m.AuthMethod != "none" && !slices.Contains(m.AuthMethods, "none"):
		return d, bad("invalid_client", "a client with a metadata document must have the token_endpoint_auth_method none")
	}
	if d.client, err = s.accept(&m.clientMetadata); err == nil {
		d.client.ID, d.stale = m.ID, now().Add(freshFor(resp.Header.Get("Cache-Control")))
	}
	return d, err
}

var maxAge = regexp.MustCompile(`\bmax-age=(\d{1,9})\b`)

func freshFor(cacheControl string) time.Duration {
	cacheControl = strings.ToLower(cacheControl)
	if strings.Contains(cacheControl, "no-store") || strings.Contains(cacheControl, "no-cache") {
		return 0
	} else if m := maxAge.FindStringSubmatch(cacheControl); m != nil {
		seconds, _ := strconv.Atoi(m[1])
		return min(time.Duration(seconds)*time.Second, time.Hour)
	}
	return 5 * time.Minute
}
