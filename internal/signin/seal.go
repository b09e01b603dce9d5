package signin

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A seal is a kind of value that the gateway hands out and gets back. A value
// opens only as its own kind, at this gateway's URL, and until it expires.
type seal[T any] string

type sealed[T any] struct {
	Value   T     `json:"v"`
	Expires int64 `json:"e"`
}

func (kind seal[T]) close(s *Service, value T, lifetime time.Duration) string {
	encoded, _ := json.Marshal(sealed[T]{value, now().Add(lifetime).UnixMilli()}, wire.AsSent) // of strings and numbers
	return s.store().Vault.Seal(encoded, []byte(string(kind)+" "+s.Base))
}

func (kind seal[T]) open(s *Service, text string) (T, error) {
	opened, err := kind.unseal(s, text)
	return opened.Value, err
}

func (kind seal[T]) unseal(s *Service, text string) (opened sealed[T], err error) {
	if encoded, ok := s.store().Vault.Unseal(text, []byte(string(kind)+" "+s.Base)); !ok || json.Unmarshal(encoded, &opened) != nil {
		return sealed[T]{}, fmt.Errorf("the %s was not issued by this gateway", kind)
	} else if now().UnixMilli() >= opened.Expires {
		return sealed[T]{}, fmt.Errorf("the %s has expired", kind)
	}
	return opened, nil
}
