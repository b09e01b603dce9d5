package upstream_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

func child(t *testing.T, name string) upstream.Server { return serverOf(mcptest.Child(t, name)) }

// lines is a script for standard input and output. A step returns a line to
// print, in which $id stands for the request's ID.
type lines map[string]func(wire.Message) string

func prints(line string) func(wire.Message) string { return func(wire.Message) string { return line } }

func resultLine(json string) string { return `{"jsonrpc":"2.0","id":$id,"result":` + json + `}` }

func textLine(text string) string {
	return resultLine(`{"content":[` + string(wire.TextContent(text)) + `]}`)
}

func exits(wire.Message) string {
	fmt.Fprintln(os.Stderr, "giving up")
	os.Exit(3)
	return ""
}

const errorLine = `{"jsonrpc":"2.0","id":$id,"error":{"code":-32601,"message":"no"}}`

// play runs a legacy server with the changes.
func (changes lines) play() {
	fmt.Fprintln(os.Stderr, "started")
	usual := lines{probe: prints(errorLine), "initialize": prints(resultLine(initialized)), "tools/call": prints(fineMessage)}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		m, _ := wire.Parse(in.Bytes())
		for _, steps := range []lines{changes, usual} {
			if step := steps[m.Method]; step != nil {
				fmt.Println(strings.ReplaceAll(step(m), "$id", string(m.ID)))
				break
			}
		}
	}
}

var children = map[string]func(){
	"parrot":          lines{"tools/call": func(m wire.Message) string { return m.Params.Text("name") }}.play,
	"refuses":         lines{}.play,
	"refuses vaguely": lines{probe: prints(strings.Replace(errorLine, "$id", "null", 1))}.play,
	"exits on probe":  lines{probe: exits}.play,
	"ignores probe":   lines{probe: prints("")}.play,
	"never starts":    lines{probe: exits, "initialize": exits}.play,
	"modern only":     lines{probe: prints(resultLine(discovered)), "initialize": prints(errorLine)}.play,
	"freezes":         lines{"tools/call": func(wire.Message) string { time.Sleep(patient); return "" }}.play,
	"crashes": lines{"tools/call": func(m wire.Message) string {
		if m.Params.Text("name") == "crash" {
			exits(m)
		}
		return fineMessage
	}}.play,
	"slow modern": func() {
		answer := "" // until the client has given up on its probe
		lines{
			probe:        func(wire.Message) string { return answer },
			"initialize": func(wire.Message) string { answer = resultLine(discovered); return errorLine },
		}.play()
	},
	"noisy": lines{"tools/call": func(wire.Message) string {
		fmt.Fprintln(os.Stderr, strings.Repeat("x", 1<<20))
		return "Listening...\n\n[INFO] ready\n" + `{"level":"info","id":$id,"result":"ok"}` + "\n" + fineMessage + "\r"
	}}.play,
	"environment": lines{"tools/call": func(wire.Message) string { return textLine(strings.Join(os.Environ(), "\n")) }}.play,
	"launcher": func() {
		signal.Ignore(syscall.SIGTERM)
		worker := exec.Command(os.Args[0])
		worker.Env, worker.Stderr = append(os.Environ(), "MCPTEST_CHILD=worker"), os.Stderr
		if worker.Start() == nil {
			lines{}.play()
			time.Sleep(patient)
		}
	},
	"worker": func() {
		signal.Ignore(syscall.SIGTERM)
		fmt.Fprintf(os.Stderr, "worker %d;\n", os.Getpid())
		time.Sleep(patient)
	},
}

func TestACommandMayMeetTheProbeInAnyWay(t *testing.T) {
	type outcome struct {
		child           string
		probeTimeout    time.Duration
		modern, guessed bool
		starts          int
	}
	each(t, map[string]outcome{
		"error":            {child: "refuses", starts: 1},
		"error with no ID": {child: "refuses vaguely", starts: 1},
		"exit":             {child: "exits on probe", starts: 2},
		"silence":          {child: "ignores probe", probeTimeout: brief, guessed: true, starts: 1},
		"a slow start":     {child: "slow modern", probeTimeout: brief, modern: true, starts: 1},
	}, func(t *testing.T, c outcome) {
		var stderr journal
		conn := open(t, child(t, c.child), upstream.Options{Stderr: &stderr, ProbeTimeout: c.probeTimeout})
		equal(t, "result", run(t, conn, "echo", ""), "fine")
		conn.Close()
		equal(t, "modern", conn.Protocol().Modern(), c.modern)
		equal(t, "guessed", conn.Protocol().Guessed, c.guessed)
		equal(t, "starts", stderr.count("started"), c.starts)
	})
}

func TestAKnownLegacyCommandIsNotProbed(t *testing.T) {
	t.Parallel()
	var stderr journal
	known := upstream.Protocol{Transport: upstream.Stdio, Version: "2025-06-18"}
	connect(t, child(t, "exits on probe"), upstream.Options{Known: known, Stderr: &stderr}).Close()
	equal(t, "starts", stderr.count("started"), 1)
	equal(t, "modern", connect(t, child(t, "modern only"), upstream.Options{Known: known}).Protocol().Modern(), true)
}

func TestACommandThatCannotServeSaysWhy(t *testing.T) {
	t.Parallel()
	for want, server := range map[string]upstream.Server{
		"exit status 3": child(t, "never starts"),
		"not found":     {Command: "no-such-mcp-server"},
	} {
		f := failed(t, try(t, open(t, server, upstream.Options{}), "echo"), failure.Unreachable)
		contains(t, f.Detail, want)
		equal(t, "may have run", f.MayHaveRun, false)
	}
}

func TestACrashFailsTheCallAndTheNextRestarts(t *testing.T) {
	t.Parallel()
	var heard journal
	conn := open(t, child(t, "crashes"), upstream.Options{Stderr: &heard, Interrupted: func() { heard.add("interrupted") }})
	equal(t, "may have run", failed(t, try(t, conn, "crash"), failure.Unreachable).MayHaveRun, true)
	heard.await(t, "interrupted")
	equal(t, "result", run(t, conn, "echo", ""), "fine")
	equal(t, "restarted, asked twice", fmt.Sprint(conn.Restarted(), conn.Restarted()), "true false")
	conn.Close()
	equal(t, "crashes", heard.count("giving up"), 1)
}

func TestACallThatAFrozenCommandNeverTookDidNotRun(t *testing.T) {
	t.Parallel()
	conn := connect(t, child(t, "freezes"), upstream.Options{CallTimeout: brief})
	mcptest.Eventually(t, "its input is full", func() bool {
		_, err := conn.Call(t.Context(), toolRequest("echo", strings.Repeat("x", 60_000)))
		return !failed(t, err, failure.Timeout).MayHaveRun
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLogLinesDisturbNothing(t *testing.T) {
	t.Parallel()
	for _, o := range []upstream.Options{{}, {Stderr: fullDisk{}}} {
		equal(t, "result", run(t, open(t, child(t, "noisy"), o), "echo", ""), "fine")
	}
}

func TestACommandInheritsOnlyTheListedVariables(t *testing.T) {
	t.Setenv("MCP_GATEWAY_SECRET_KEY", secret)
	t.Setenv("NODE_EXTRA_CA_CERTS", "/ca.pem")
	t.Setenv("all_proxy", "inherited")
	t.Setenv("LANG", "inherited")
	server := child(t, "environment")
	server.Env["LANG"] = "own"
	env := run(t, open(t, server, upstream.Options{}), "env", "")
	for _, want := range []string{"NODE_EXTRA_CA_CERTS=/ca.pem", "all_proxy=inherited", "LANG=own"} {
		contains(t, env, want)
	}
	equal(t, "the secret is passed on", strings.Contains(env, secret), false)
}

func TestACommandIsLookedUpInItsOwnPath(t *testing.T) {
	t.Parallel()
	server := child(t, "refuses")
	server.Env["PATH"], server.Command = filepath.Split(server.Command)
	equal(t, "result", run(t, open(t, server, upstream.Options{}), "echo", ""), "fine")
}
