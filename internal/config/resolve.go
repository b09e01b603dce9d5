package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/net/http/httpguts"
)

// maxServerSize bounds the values of one server, with variables expanded.
const maxServerSize = 1 << 20

var errTooLarge = fmt.Errorf("its values come to more than %d MiB", maxServerSize>>20)

// resolved is a server with the entry that it came from.
type resolved struct {
	Server
	entry   entry
	missing []string // the variables that have no value
}

// resolve expands an entry's variables.
func (f *file) resolve(e entry) resolved {
	s := Server{
		Name: e.name, Transport: e.Type, Disabled: e.Disabled, Shared: e.Shared, Roots: e.Roots,
		Timeout:      cmp.Or(e.Timeout, defaultTimeout),
		StartTimeout: cmp.Or(e.StartTimeout, defaultURLStart),
		IncludeTools: e.Include, ExcludeTools: e.Exclude, Limit: e.Limit,
	}
	x := &expansion{file: f}
	if e.EnvFile != nil {
		x.readEnvFile(e.EnvFile)
	}
	if e.URL != nil {
		x.resolveURL(&s, e)
	} else if e.Command != nil {
		s.StartTimeout = cmp.Or(e.StartTimeout, defaultCommandStart)
		x.resolveCommand(&s, e)
	}
	s.Credentials = secrets(x.credentials).sorted()
	s.AcceptChanges = e.Changes == acceptChanges || e.Changes == "" && s.isLocal()
	s.Secrets = append(x.secrets, s.Credentials...).sorted()
	x.resolveOAuth(&s, e)
	if err := cmp.Or(e.fault, x.problem()); err != nil {
		s.Header, s.Args, s.Env, s.Dir = nil, nil, nil, "" // nothing half expanded gets out
		if !s.Disabled {
			s.Problem = err.Error()
		}
	}
	return resolved{s, e, x.missing}
}

// An expansion gives values to the templates of one server.
type expansion struct {
	*file
	fromFile    map[string]string // the envFile, which goes before the environment
	secrets     secrets
	credentials credentials
	missing     []string
	size        int
	err         error
}

func (x *expansion) resolveURL(s *Server, e entry) {
	if url := strings.TrimSpace(x.expand(e.URL)); url != "" {
		if err := checkURL(url); err != nil {
			x.err = cmp.Or(x.err, err)
		} else {
			s.URL = url
			x.secrets.addNamed("", url)
			x.credentials.add("", url, 0)
		}
	} else if x.missing == nil {
		x.err = cmp.Or(x.err, errors.New("its URL is empty"))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		// A header copied from a web page may have a no-break space after "Bearer".
		value := strings.TrimSpace(strings.ReplaceAll(x.expand(e.Headers[name]), "\u00a0", " "))
		if !httpguts.ValidHeaderFieldValue(value) {
			x.err = cmp.Or(x.err, fmt.Errorf("a variable puts a line break or a control character in the header %s", quoteKey(name)))
		}
		if s.Header == nil {
			s.Header = http.Header{}
		}
		s.Header.Set(name, value)
		x.credentials.add(name, value, 0)
		if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
			x.secrets.addCredential(value)
		}
	}
}

func (x *expansion) resolveCommand(s *Server, e entry) {
	s.Command = x.expand(e.Command)
	if s.Command == "" && x.missing == nil {
		x.err = cmp.Or(x.err, errors.New("its command is empty"))
	}
	s.Dir = x.expandPath(e.Dir)
	for _, arg := range e.Args {
		s.Args = append(s.Args, x.expand(arg))
	}
	x.secrets.addArguments(s.Args)
	x.credentials.addArguments("", s.Args, 0)
	if len(x.fromFile)+len(e.Env) > 0 {
		s.Env = map[string]string{}
	}
	maps.Copy(s.Env, x.fromFile)
	for name, value := range e.Env {
		s.Env[name] = x.expand(value)
	}
	for name, value := range s.Env {
		x.secrets.addNamed(name, value)
		x.secrets.addLongWords(value)
		x.credentials.add(name, value, 0)
	}
}

// expand returns the value of t, or "" if one of its variables has none.
func (x *expansion) expand(t template) string {
	var b strings.Builder
	missing := len(x.missing)
	for _, p := range t {
		text := p.text
		if p.variable != "" {
			text = cmp.Or(x.lookup(p.variable), p.text)
			if text == "" && !p.hasDefault {
				x.missing = append(x.missing, p.variable)
			}
		}
		x.size += len(text)
		if x.size > maxServerSize {
			x.err = cmp.Or(x.err, errTooLarge)
			return ""
		}
		b.WriteString(text)
	}
	if len(x.missing) > missing {
		return ""
	}
	return b.String()
}

func (x *expansion) lookup(name string) string {
	value := cmp.Or(x.fromFile[name], os.Getenv(name))
	if name == userHome {
		value, _ = os.UserHomeDir()
	}
	if !slices.Contains(placeVariables, name) {
		x.secrets.addCredential(strings.TrimSpace(value))
	}
	if roleOf(name) == secretRole { // any other is judged by where it is put
		x.credentials.add(name, value, 0)
	}
	return value
}

func (x *expansion) expandPath(t template) string {
	path := x.expand(t)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(x.dir, path)
}

// readFile returns the text of the file that t names under key. Its errors
// show t, since the path could hold the value of a variable.
func (x *expansion) readFile(key string, t template) (text string, ok bool) {
	path := x.expandPath(t)
	if x.missing != nil {
		return "", false
	}
	text, err := x.files.read(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the %s %s: %w", key, t, pathErr.Err)
	}
	x.err = cmp.Or(x.err, err)
	return text, err == nil
}

func (x *expansion) readEnvFile(t template) {
	text, ok := x.readFile("envFile", t)
	if !ok {
		return
	}
	// godotenv would read a $ in a password as a variable, and drop it.
	env, err := godotenv.Unmarshal(strings.ReplaceAll(text, "$", "\x00") + "\n")
	if _, nameless := env[""]; err != nil || nameless { // err quotes the file
		x.err = fmt.Errorf("the envFile %s has a line that is not NAME=value, or an unclosed quote", t)
		return
	}
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	x.fromFile = env
}

// problem says why the values are unusable, or is nil.
func (x *expansion) problem() error {
	slices.Sort(x.missing)
	x.missing = slices.Compact(x.missing)
	if x.err != nil || x.missing == nil {
		return x.err
	}
	names := slices.Clone(x.missing)
	for i, name := range names {
		if id, ok := x.inputIDs[name]; ok {
			names[i] += fmt.Sprintf(" (for the input %q)", id)
		}
	}
	if len(names) > 1 {
		return fmt.Errorf("the variables %s have no value", strings.Join(names, ", "))
	}
	return fmt.Errorf("the variable %s has no value", names[0])
}
