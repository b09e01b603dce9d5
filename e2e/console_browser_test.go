package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// A browser is a headless Chromium of one test's own. The test fails on any
// script error or breach of the content policy.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		lacks(t, "this test needs `chromium` on PATH")
	}
	ctx, cancel := chromedp.NewContext(context.WithoutCancel(t.Context()), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		// It reaches nothing but 127.0.0.1. The rule covers addresses as well as names.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
	))
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			// The network's messages are statuses such as 404, which tests ask for.
			if err == nil && m.Source != "network" && (m.IsException() || m.Type == chromedp.ConsoleError) {
				t.Errorf("%s: %s", m.URL, m)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-read })
	b := &browser{t, ctx}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page says:\n%s", b.text("body"))
		}
	})
	return b
}

// try runs an action within a time limit.
func try[T any](b *browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := try(b, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func command[P, R any](b *browser, name cdp.Command[P, R], params P) {
	b.t.Helper()
	must(b, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, name, params)
	})
}

// script calls a function in the page, and waits for its result.
func script[T any](function string, args ...string) chromedp.Action[T] {
	encoded, _ := json.Marshal(append([]string{}, args...)) // strings always can be
	return chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise)
}

// load does something that leads to another page, and waits for that.
func (b *browser) load(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, action)
		return err
	}))
}

func (b *browser) open(url string) {
	b.t.Helper()
	must(b, chromedp.Navigate(url))
}

// pointAt returns a click on the control that has a label, or else one that begins so.
func (b *browser) pointAt(label string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	at := must(b, script[[2]float64](`label => {
		const within = document.querySelector(":popover-open") ?? document;
		const all = [...within.querySelectorAll("a, button, summary, label")].filter(e => e.checkVisibility());
		const named = all.find(e => e.textContent.trim() === label) ?? all.find(e => e.textContent.trim().startsWith(label));
		if (!named) throw new Error("nothing is labelled " + label);
		const control = named.control ?? named;
		control.scrollIntoView({block: "center"});
		const {x, y, width, height} = control.getClientRects()[0];
		return [x + width / 2, y + height / 2];
	}`, label))
	return chromedp.MouseClickXY(at[0], at[1])
}

// click uses a control that stays on the page.
func (b *browser) click(label string) {
	b.t.Helper()
	must(b, b.pointAt(label))
}

// follow uses links and buttons in turn, each of which leads to a page.
func (b *browser) follow(labels ...string) {
	b.t.Helper()
	for _, label := range labels {
		b.load(b.pointAt(label))
	}
}

// fill pastes over what a field holds.
func (b *browser) fill(label, text string) {
	b.t.Helper()
	b.click(label)
	must(b, script[chromedp.Void](`() => document.activeElement.select()`))
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

func (b *browser) press(keys string) {
	b.t.Helper()
	must(b, chromedp.KeyEvent(keys))
}

// focused returns the text or label of what has the focus, if the page shows that it has.
func (b *browser) focused() string {
	b.t.Helper()
	return must(b, script[string](`() => {
		const e = document.activeElement;
		return getComputedStyle(e).outlineStyle === "none" ? "" : (e.labels?.[0] ?? e).textContent.trim();
	}`))
}

func (b *browser) tabTo(label string) {
	b.t.Helper()
	for range 50 {
		if b.press(kb.Tab); strings.HasPrefix(b.focused(), label) {
			return
		}
	}
	b.t.Fatalf("the Tab key does not reach %q", label)
}

// text returns what the elements that are in sight say, or "" between two pages.
func (b *browser) text(selector string) string {
	text, _ := try(b, script[string](`selector =>
		[...document.querySelectorAll(selector)].filter(e => e.checkVisibility()).map(e => e.innerText).join("\n")`, selector))
	return text
}

// sees waits until a part of the page shows each text.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		mcptest.Eventually(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool { return strings.Contains(b.text(selector), text) })
	}
}

func (b *browser) seesNo(selector, text string) {
	b.t.Helper()
	if shown := b.text(selector); strings.Contains(shown, text) {
		b.t.Fatalf("%s shows %q:\n%s", selector, text, shown)
	}
}

// withoutReloading fails the test if the page is loaded again while something happens.
func (b *browser) withoutReloading(happens func()) {
	b.t.Helper()
	loaded := script[float64](`() => performance.timeOrigin`)
	before := must(b, loaded)
	if happens(); must(b, loaded) != before {
		b.t.Fatal("the page was loaded again")
	}
}

// skipAhead lets half a minute pass at once on the page's clock, which never runs true again.
func (b *browser) skipAhead() {
	b.t.Helper()
	command(b, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{Policy: emulation.VirtualTimePolicyPauseIfNetworkFetchesPending})
	must(b, script[chromedp.Void](`() => new Promise(later => setTimeout(later, 30_000))`))
}
