package fleet

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
)

// priceOf returns about what an offer's listing takes: each definition may be
// held as it came, as it was repaired, and in the joined lists, and has a place in tables.
func priceOf(offer catalog.Offer) int {
	const copies, itemCost = 4, 400
	price := copies * (len(offer.Info.Instructions) + len(offer.Info.Server) + len(offer.Info.Capabilities))
	for _, definitions := range offer.Lists {
		for _, definition := range definitions {
			price += copies*len(definition) + itemCost
		}
	}
	return price
}

// afford has a tab pay for an offer in place of the one before. If it cannot,
// the error is a failure, and the offer must be dropped.
func (s *Server) afford(tab *budget.Tab, offer catalog.Offer) error {
	price := priceOf(offer)
	s.mu.Lock()
	defer s.mu.Unlock()
	if tab.Set(price) == nil {
		return nil
	}
	return &failure.Failure{
		Reason: failure.BadResponse, Err: budget.ErrFull,
		Detail: fmt.Sprintf("its lists would take %s of memory, which is more than is free for this workspace's lists", humanize.IBytes(uint64(price))),
		Remedy: "Have it list less, or raise limits.memory in the gateway's config.",
	}
}
