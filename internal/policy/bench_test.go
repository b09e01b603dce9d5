package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// twenty is 15 rules that selectors rule out and 5 whose conditions are false.
const twenty = `
	{"action":"deny","servers":["git"]},{"action":"deny","servers":["db-*"]},{"action":"deny","servers":["a","b"]},
	{"action":"deny","tools":["delete_*"]},{"action":"deny","tools":["*_admin"]},{"action":"deny","tools":["git/push"]},
	{"action":"confirm","tools":["ext_git_*"]},{"action":"confirm","tools":["stripe/payout"]},{"action":"deny","prompts":["*"]},
	{"action":"deny","resources":["file:///etc/*"]},{"action":"allow","annotations":{"readOnlyHint":true}},
	{"action":"deny","servers":["mail"],"tools":["send"]},{"action":"deny","tools":["drop","truncate"]},
	{"action":"approve","servers":["cloud"]},{"action":"deny","tools":["exec*"]},
	{"action":"approve","when":"args.amount > 500"},{"action":"deny","when":"args.currency != 'usd'"},
	{"action":"deny","when":"has(args.force)"},{"action":"deny","when":"args.charge.startsWith('test_')"},
	{"action":"deny","when":"args.amount < 0"}`

func refundOf(size int) wire.Value {
	note := strings.Repeat("Order 66 came late, again. ", size/27+1)[:size]
	return wire.Value(`{"amount":420,"currency":"usd","charge":"ch_1","note":"` + note + `"}`)
}

func BenchmarkDecide(b *testing.B) {
	run := func(name string, a *Access, arguments wire.Value) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if d := a.Decide(refund, arguments); d.Action != Allow {
					b.Fatal(d.Reason)
				}
			}
		})
	}
	run("no rules", access(b, ""), refundOf(16))
	run("20 rules", access(b, twenty), refundOf(16))
	run("200 rules", access(b, strings.Repeat(twenty+",", 9)+twenty), refundOf(16))
	for _, size := range []int{256 << 10, 2560 << 10} {
		run(fmt.Sprintf("20 rules, %d KB unread", size>>10), access(b, twenty), refundOf(size))
	}
	for _, n := range []int{1000, 10_000} {
		run(fmt.Sprint(n, " elements"), when(b, "args.l.exists(x, x.n > 1)"), wire.Value(`{"l":[`+strings.Repeat(`{"n":1},`, n)+`{"n":1}]}`))
		run(fmt.Sprint(n, " members"), when(b, "args.exists(k, args[k] < 0)"), wire.Value(`{`+members(n)+`"z":1}`))
	}
}

func BenchmarkRedact(b *testing.B) {
	for name, pattern := range map[string]string{"key": `sk_live_\\w+`, "email": `[\\w.+-]+@[\\w-]+\\.[\\w.]+`, "card": `\\b\\d{13,16}\\b`} {
		f := access(b, `{"action":"redact","pattern":"`+pattern+`"}`).Results(refund)
		for _, size := range []int{64, 256 << 10, 2560 << 10} {
			result := wire.Value(`{"content":[` + string(wire.TextContent(string(refundOf(size)))) + `]}`)
			b.Run(fmt.Sprint(name, " in ", size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					f.Apply(result)
				}
			})
		}
	}
}

func BenchmarkHostileRedaction(b *testing.B) {
	a := access(b, `{"action":"redact","pattern":"a.*b|a"}`)
	for _, size := range []int{16 << 10, 160 << 10} {
		text := wire.String(strings.Repeat("a", size))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				a.Decide(refund, text)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	rules := parse(b, twenty)
	for b.Loop() {
		New(rules, nil).For(ann)
	}
}
