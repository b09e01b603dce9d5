package config_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestDollarSignsMeanWhatEachFileMeans(t *testing.T) {
	t.Setenv("V", "value")
	t.Setenv("EMPTY", "")
	t.Setenv("INDIRECT", "${V}")
	for file, cases := range map[string]map[string]string{
		"config.yaml": {
			"${V}/${env:V}": "value/value", "${EMPTY:-d}${V:-d}${EMPTY:-}": "dvalue", "${INDIRECT}": "${V}",
			"$${V}": "${V}", "${$}${V}": "$value", "${$}V": "$V", "$V": "value", "Bearer $V": "Bearer value", "echo $V $$": "echo $V $$",
		},
		"claude_desktop_config.json": {"$V": "$V", "pa$$V": "pa$$V", "$${V}": "$value", "a${b!}${": "a${b!}${", "${$}": "${$}"},
		".gemini/settings.json":      {"$V": "value", "a$V.b": "avalue.b", "pa$$word": "pa$$word", "$5": "$5"},
		"unknown.json":               {"--key=$V": "--key=value", "pa$$V": "pa$$V", "$ecret": "$ecret"},
	} {
		for written, want := range cases {
			path := temp(t, file, oneServer(`{"command": "x", "args": [`+strconv.Quote(written)+`]}`))
			if s := only(t, path); len(s.Args) != 1 || s.Args[0] != want {
				t.Errorf("%s: %s gives %q (%s), want %q", file, written, s.Args, s.Problem, want)
			}
			importsFaithfully(t, path)
		}
	}
}

func TestShellScriptsKeepTheirOwnVariables(t *testing.T) {
	t.Setenv("V", "value")
	const own = `d=/tmp; for f in *; do echo ${f} $d ${f%.*} ${1} ${f:0:2} "${MINE}" $MINE; done; `
	for _, file := range []string{"c.json", ".gemini/settings.json"} {
		path := temp(t, file, oneServer(`{"command": "/bin/sh", "env": {"MINE": "x"}, "args": ["-lc", `+strconv.Quote(own+"V=${V} run")+`]}`))
		equal(t, only(t, path).Args, []string{"-lc", own + "V=value run"})
		importsFaithfully(t, path)
	}
}

func TestUnusableVariableFailsItsServer(t *testing.T) {
	t.Setenv("EMPTY", "")
	t.Setenv("BROKEN", "SECRET\nX: y")
	t.Setenv("LARGE", strings.Repeat("x", 30_000))
	for entry, want := range map[string]string{
		`{"command": "x", "args": ["${EMPTY}", "${NOT_SET}", "${EMPTY}"]}`:                 "the variables EMPTY, NOT_SET have no value",
		`{"url": "https://${NOT_SET}/mcp"}`:                                                "the variable NOT_SET has no value",
		`{"url": "https://a.example", "env": {"EMPTY": ""}, "headers": {"A": "${EMPTY}"}}`: "the variable EMPTY has no value",
		`{"command": "x", "env": {"A": "${input:api.key}"}}`:                               `the variable MCP_INPUT_API_KEY (for the input "api.key") has no value`,
		`{"url": "https://a.example", "headers": {"A": "${BROKEN}"}}`:                      `a variable puts a line break or a control character in the header "A"`,
		`{"url": "${BROKEN}"}`:                                  "its URL must begin with http:// or https://",
		`{"url": "${EMPTY:-}"}`:                                 "its URL is empty",
		`{"command": "` + strings.Repeat("${LARGE}", 40) + `"}`: "its values come to more than 1 MiB",
		`{"command": "x", "args": ["${NOT_SET}"], "envFile": "absent", "disabled": true}`: "",
	} {
		for _, file := range []string{"c.yaml", "c.json"} {
			s := only(t, temp(t, file, oneServer(entry)))
			equal(t, s.Problem, want)
			if s.Header != nil || s.Args != nil || s.Env != nil {
				t.Errorf("half-expanded values got out: %+v", s)
			}
		}
	}
}

func TestEnvFile(t *testing.T) {
	path := temp(t, "c.yaml", oneServer(`{"command": "x", "args": ["${A}"], "envFile": ".env", "env": {"B": "mine"}}`))
	contains(t, only(t, path).Problem, "cannot read the envFile")

	env := write(t, filepath.Join(filepath.Dir(path), ".env"), "\ufeff# note\r\nexport A=pa$SWORD\r\nB=theirs\r\nC=\"x $Y\"")
	s := only(t, path)
	equal(t, s.Env, map[string]string{"A": "pa$SWORD", "B": "mine", "C": "x $Y"})
	equal(t, s.Args, []string{"pa$SWORD"})

	write(t, env, "A=\"SECRET")
	equal(t, only(t, path).Problem, "the envFile "+env+" has a line that is not NAME=value, or an unclosed quote")
}

func TestSecretsAreCollected(t *testing.T) {
	t.Setenv("V", "secret-0")
	t.Setenv("SHORT", "1")
	equal(t, only(t, temp(t, "c.yaml", oneServer(`{"command": "x",
		"args": ["${V}", "${SHORT}", "--api-key", "secret-1", "plain", "--token=secret-2", "-e", "PASSWORD=secret-3", "--no-auth", "--port", "8080"],
		"env": {"GITHUB_PAT": "secret-4", "DATABASE": "postgres://u:secret-5@db/x", "FILE_PATH": "/tmp/notes"}}`))).Secrets,
		[]string{"secret-0", "secret-1", "secret-2", "secret-3", "secret-4", "secret-5"})
	equal(t, only(t, temp(t, "c.yaml", oneServer(`{"url": "https://a.example/?key=secret-1&team=blue",
		"headers": {"X-Custom": "Bearer\u00a0secret-2", "Accept": "application/json"}}`))).Secrets,
		[]string{"Bearer secret-2", "secret-1", "secret-2"})
}
