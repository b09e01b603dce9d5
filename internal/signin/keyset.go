package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var signingAlgorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// A keySet is the keys that an issuer last gave, and when it was last asked.
type keySet struct {
	jose.JSONWebKeySet
	asked time.Time
}

// VerifySignature implements oidc.KeySet. The library's own keeps trusting a key
// that has been withdrawn, and fetches again for every bad signature.
func (i *issuer) VerifySignature(_ context.Context, jwt string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(jwt, signingAlgorithms)
	if err != nil {
		return nil, err
	}
	if keys := i.keys.Load(); now().Sub(keys.asked) < keysLifetime {
		if payload, err := keys.verify(signed); err == nil {
			return payload, nil
		}
	}
	url := i.keysURL
	if url == "" {
		found, err := i.discover()
		if err != nil {
			return nil, err
		}
		url = found.KeysURL
	}
	i.fetch("keys", func(ctx context.Context) error {
		keys, err := i.fetchKeys(ctx, url)
		if err != nil { // an outage shuts nobody out
			keys = i.keys.Load().JSONWebKeySet
		}
		i.keys.Store(&keySet{keys, now()})
		return err
	})
	return i.keys.Load().verify(signed)
}

func (s *keySet) verify(signed *jose.JSONWebSignature) ([]byte, error) {
	id := signed.Signatures[0].Header.KeyID
	for _, key := range s.Keys {
		if id == "" || id == key.KeyID {
			if payload, err := signed.Verify(key); err == nil {
				return payload, nil
			}
		}
	}
	return nil, errors.New("none of the issuer's keys made the signature")
}

func (i *issuer) fetchKeys(ctx context.Context, url string) (keys jose.JSONWebKeySet, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return keys, err
	}
	resp, err := i.client.Do(req)
	if err != nil {
		return keys, err
	}
	defer resp.Body.Close()
	var set struct {
		Keys []wire.Value `json:"keys"`
	}
	if resp.StatusCode != http.StatusOK || json.UnmarshalRead(resp.Body, &set) != nil || set.Keys == nil {
		return keys, fmt.Errorf("it answered HTTP %d, with no key set", resp.StatusCode)
	}
	for _, encoded := range set.Keys {
		// Keys of unknown kinds are skipped (RFC 7517, section 5).
		if key := new(jose.JSONWebKey); key.UnmarshalJSON(encoded) == nil && key.Use != "enc" {
			keys.Keys = append(keys.Keys, *key)
		}
	}
	return keys, nil
}
