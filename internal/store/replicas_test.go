package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

func replica(t *testing.T) *store.Store {
	t.Setenv(vault.KeyVariable, pgtest.SecretKey)
	s, err := store.Place{Database: pgtest.Database(t)}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestLettersAreTakenInOrderAndInBoundedBatches(t *testing.T) {
	s := replica(t)
	p, err := s.Attend(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	var letters []store.Letter
	for _, size := range []int{60, 50, 500, 10, 20} {
		letters = append(letters, store.Letter{To: s.Name, Body: make([]byte, size)}, store.Letter{To: "another", Body: make([]byte, 1000)})
	}
	if err := p.Post(t.Context(), letters); err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]int{{60, 50}, {500}, {10, 20}, nil} {
		taken, more, err := p.Take(t.Context(), 100)
		if err != nil || more != (i < 2) || !slices.EqualFunc(taken, want, func(body []byte, size int) bool { return len(body) == size }) {
			t.Fatalf("batch %d has %d letters, want sizes %v; more is %v, and the error %v", i, len(taken), want, more, err)
		}
	}
}

func TestABucketGivesItsSizeAtAnyRate(t *testing.T) {
	s := replica(t)
	for _, period := range []time.Duration{time.Second, time.Minute, 24 * time.Hour} {
		for _, size := range []int{1, 3, 7, 199, 1001, 999_999_999} {
			bucket, began := fmt.Sprint(size, period), time.Now()
			first, _, err := s.Draw(t.Context(), bucket, size, period, max(size/3, 1))
			rest, wait, err2 := s.Draw(t.Context(), bucket, size, period, size)
			refilled := int(time.Since(began).Seconds() / period.Seconds() * float64(size))
			if got := first + rest; err != nil || err2 != nil || got < size || got > size+refilled+1 || wait < 0 || wait > period/time.Duration(size)+1 {
				t.Errorf("%d in %v gave %d and %d, a wait of %v, and %v, %v", size, period, first, rest, wait, err, err2)
			}
		}
	}
}
