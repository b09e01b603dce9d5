package fleet

import (
	"crypto/sha256"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// Otherwise every check would screen, publish and store the lists again.
func TestAnUnchangedOfferIsRecognisedByItsStoredBytes(t *testing.T) {
	var m memory
	m.Offer.Lists[wire.Tools] = append(m.Offer.Lists[wire.Tools], []byte("{ \"name\": \"<\xff\\u00e9>\" }"))
	stored, err := json.Marshal(m, wire.AsSent)
	if err != nil || !m.hasDigest(sha256.Sum256(stored)) {
		t.Errorf("%s is not recognised: %v", stored, err)
	}
	m.Offer.Info.Instructions = "new"
	if m.hasDigest(sha256.Sum256(stored)) {
		t.Error("a change is not noticed")
	}
}
