package audit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

// A model does random things to two logs on one store, and to a plain list.
type model struct {
	t       *testing.T
	random  *rand.Rand
	stores  [2]*store.Store
	logs    [2]*Log
	records []*Record
	running []runningCall
	clock   time.Time
}

type runningCall struct {
	Entry
	log    int
	record *Record
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func TestLogAgreesWithAPlainList(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, at store.Place) {
				m := &model{t: t, random: rand.New(rand.NewPCG(seed, 0)), clock: epoch}
				for i := range m.logs {
					m.stores[i] = storetest.Open(t, at)
					m.logs[i] = openOn(t, m.stores[i])
				}
				for range 600 {
					m.step()
				}
				for _, workspace := range []string{"", "a", "b"} {
					m.check(workspace, Filter{})
					m.prune(workspace, m.clock.Add(time.Hour))
				}
				for _, table := range []string{"audit_blocks", "audit_postings"} {
					var left int
					must(t, storetest.SQL(t, at).QueryRow("SELECT count(*) FROM "+table).Scan(&left))
					if left != 0 {
						t.Errorf("%d rows are left in %s after everything was pruned", left, table)
					}
				}
			})
		})
	}
}

func (m *model) step() {
	t, i := m.t, m.random.IntN(2)
	switch l, n := m.logs[i], m.random.IntN(100); {
	case n < 30:
		r := m.record()
		e, err := l.Begin(r)
		must(t, err)
		r.Outcome = Running
		m.running = append(m.running, runningCall{e, i, r})
	case n < 55 && len(m.running) > 0:
		place := m.random.IntN(len(m.running))
		call := m.running[place]
		m.running = slices.Delete(m.running, place, place+1)
		r := call.record
		r.Outcome, r.Detail, r.ResponseBytes = pick(m, OK, Failed, Unknown), "ended", n
		call.End(r.Outcome, r.Detail, n)
	case n < 65:
		r := m.record()
		r.Outcome = Refused
		must(t, l.Add(r))
	case n < 70:
		must(t, m.stores[i].Write(t.Context(), func(tx *store.Tx) error { return l.AddWithin(tx, m.record()) }))
	case n < 75:
		must(t, fold(t.Context(), l.tables))
	case n < 77: // as if other workspaces had been busy
		other := m.stores[i].Audit()
		_, err := other.Append(t.Context(), 1, pick(m, chunkSize/2, 5*chunkSize), []byte{})
		must(t, err)
		must(t, other.Close())
	case n < 78:
		m.prune(m.workspace(), m.moment())
	case n < 79:
		must(t, l.Close())
		m.logs[i] = openOn(t, m.stores[i])
		m.running = slices.DeleteFunc(m.running, func(call runningCall) bool {
			if call.log == i {
				call.record.Outcome, call.record.Detail = Unknown, "outcome unknown"
			}
			return call.log == i
		})
	default:
		m.check(m.workspace(), m.filter())
	}
}

func (m *model) workspace() string { return pick(m, "", "a", "a", "a", "b") }

func (m *model) moment() time.Time {
	return epoch.Add(time.Duration(m.random.Int64N(int64(m.clock.Sub(epoch)/time.Second)+1)) * time.Second)
}

func (m *model) record() *Record {
	m.clock = m.clock.Add(time.Second)
	value := func() string { return pick(m, "", "x", "x", "y") }
	r := &Record{
		Time: m.clock, Workspace: m.workspace(), Action: value(), Caller: value(), Key: value(), Server: value(), Tool: value(),
		Decision: value(), Rule: value(), Approver: value(), Target: strings.Repeat("t", pick(m, 0, 300, 2000)), RequestBytes: len(m.records),
	}
	if m.random.IntN(15) == 0 { // a clock that is wrong
		r.Time = pick(m, m.moment(), m.clock.Add(time.Minute))
	}
	if m.random.IntN(15) == 0 {
		r.Arguments = quote(strings.Repeat("a", pick(m, 1, 5000)))
	}
	m.records = append(m.records, r)
	return r
}

func (m *model) filter() Filter {
	value := func() string { return pick(m, "", "", "", "", "", "", "", "", "x", "x", "y") }
	return Filter{
		Action: value(), Caller: value(), Key: value(), Server: value(), Tool: value(), Decision: value(), Rule: value(), Approver: value(),
		Outcome: pick(m, "", "", "", OK, Failed, Refused, Running, Unknown, Task),
		Since:   pick(m, time.Time{}, time.Time{}, m.moment()), Until: pick(m, time.Time{}, time.Time{}, m.moment()),
	}
}

func (m *model) prune(workspace string, before time.Time) {
	had := len(m.records)
	m.records = slices.DeleteFunc(m.records, func(r *Record) bool { return r.Workspace == workspace && r.Time.Before(before) })
	deleted, err := pick(m, m.logs[:]...).Prune(m.t.Context(), workspace, before)
	if err != nil || deleted != had-len(m.records) {
		m.t.Fatalf("Prune = %d, %v; want %d", deleted, err, had-len(m.records))
	}
}

func (m *model) check(workspace string, f Filter) {
	var want []Record
	is := func(want, got string) bool { return want == "" || want == got }
	for _, r := range m.records {
		if r.Workspace == workspace && is(f.Action, r.Action) && is(f.Caller, r.Caller) && is(f.Key, r.Key) && is(f.Server, r.Server) &&
			is(f.Tool, r.Tool) && is(f.Decision, r.Decision) && is(f.Rule, r.Rule) && is(f.Approver, r.Approver) && is(string(f.Outcome), string(r.Outcome)) &&
			r.Time.Compare(f.Since) >= 0 && (f.Until.IsZero() || r.Time.Compare(f.Until) < 0) {
			want = append(want, *r)
		}
	}
	i := m.random.IntN(2)
	m.logs[1-i].queue.flush()
	each := collect(m.t, m.logs[i], workspace, f)
	if diff := cmp.Diff(want, each, cmpopts.IgnoreFields(Record{}, "ID", "DurationMS")); diff != "" {
		m.t.Fatalf("Each(%q, %+v):\n%s", workspace, f, diff)
	}
	var paged []Record
	for before, limit := int64(0), pick(m, 2, 7, 50); ; {
		page, next, err := m.logs[i].Search(m.t.Context(), workspace, f, before, limit)
		if err != nil || next != 0 && len(page) != limit || before != 0 && len(page) == 0 {
			m.t.Fatalf("Search = %d of %d records, next %d, %v", len(page), limit, next, err)
		}
		if paged, before = append(paged, page...), next; next == 0 {
			break
		}
	}
	slices.Reverse(paged)
	if !slices.EqualFunc(each, paged, func(a, b Record) bool { return a.ID == b.ID && a.Outcome == b.Outcome }) {
		m.t.Fatalf("Search(%q, %+v) differs from Each:\n%s", workspace, f, cmp.Diff(each, paged))
	}
}
