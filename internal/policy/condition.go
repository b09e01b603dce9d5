package policy

import (
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

var errPending = errors.New("is not supported yet")

type condition struct{ readsArgs, readsCaller bool }
type identity struct{ Subject }
type evaluation struct{}

func newIdentity(s Subject) *identity                          { return &identity{s} }
func cachedCondition(string) (*condition, error)               { return nil, errPending }
func newEvaluation(*identity, *Target, wire.Value) *evaluation { return nil }
func (*evaluation) test(*condition) (bool, error)              { return false, errPending }
func (*condition) advice(err error) string                     { return err.Error() }
