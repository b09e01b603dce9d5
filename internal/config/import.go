package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
)

// An ImportReport says what [Import] did with each server of the source.
type ImportReport struct {
	// Added names the servers that were written.
	Added []string
	// Present names those that were there already, unchanged.
	Present []string
	// Skipped has a sentence for each of the others, with the reason.
	Skipped []string
	// Variables names the environment variables that the added and present
	// servers need, and that have no value now.
	Variables []string
}

// Import adds the servers of from to the YAML file into, which it creates if
// need be. Variables stay unexpanded, and what into holds already stays as it
// is. On an error, or if there is nothing to add, into is not touched.
func Import(from Source, into string) (ImportReport, error) {
	if !isYAML(into) {
		return ImportReport{}, fmt.Errorf("cannot import into %q: the gateway's own file is YAML, and its name ends in .yaml or .yml", into)
	}
	if sameFile(from.Path, into) {
		return ImportReport{}, fmt.Errorf("cannot import %s into itself", into)
	}
	source, err := open(from.Path, snapshot{})
	if err != nil {
		return ImportReport{}, err
	}
	servers, skipped, err := from.servers(source)
	if err != nil {
		return ImportReport{}, err
	}
	current := readText(into)
	if current.err != nil && !errors.Is(current.err, fs.ErrNotExist) {
		return ImportReport{}, current.err
	}
	existing, err := serversIn(into, current.text, source.files)
	if err != nil {
		return ImportReport{}, err
	}

	report := ImportReport{Skipped: skipped}
	var added []entry
	for _, server := range servers {
		there, taken := existing[server.Name]
		switch fault := server.entry.fault; {
		case fault != nil:
			report.skip(server, "its entry is malformed (%v)", fault)
			continue
		case taken && reflect.DeepEqual(there.entry, server.entry):
			report.Present = append(report.Present, server.Name)
		case taken:
			report.skip(server, "%s has a different server of that name", into)
			continue
		case !survives(server, into, source.files):
			report.skip(server, "it would not mean the same in %s; give it absolute paths and plain defaults", into)
			continue
		default:
			report.Added = append(report.Added, server.Name)
			added = append(added, server.entry)
		}
		if !server.Disabled {
			report.Variables = append(report.Variables, server.missing...)
		}
	}
	slices.Sort(report.Variables)
	report.Variables = slices.Compact(report.Variables)
	if added == nil {
		return report, nil
	}

	text, err := addEntries(current.text, added, func(text string) bool {
		after, err := serversIn(into, text, source.files)
		return err == nil && holds(after, existing, added)
	})
	if err != nil {
		return ImportReport{}, fmt.Errorf("%s: %w", into, err)
	}
	if current.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if err := replaceFile(into, text); err != nil {
		return ImportReport{}, err
	}
	return report, nil
}

func (r *ImportReport) skip(server resolved, format string, args ...any) {
	r.Skipped = append(r.Skipped, server.Name+" is skipped because "+fmt.Sprintf(format, args...))
}

// serversIn returns, by name, the servers that the YAML file at path would
// have if it held text. It need not have a servers block yet.
func serversIn(path, text string, files snapshot) (map[string]resolved, error) {
	if len(text) > maxFileSize {
		return nil, errors.New("too large")
	}
	files[path] = contents{text: text}
	f, err := open(path, files)
	if err != nil {
		return nil, err
	}
	if f.root.is(blank) || f.root.is(mapping) && f.root.get("mcpServers") == nil {
		r := reader{file: f}
		r.known(f.root, settingKeys...)
		return nil, r.err
	}
	servers, _, err := Source{}.servers(f)
	byName := map[string]resolved{}
	for _, server := range servers {
		byName[server.Name] = server
	}
	return byName, err
}

// survives reports whether server, written to the file at path, loads as it
// did from its own. A variable that holds a relative path would not.
func survives(server resolved, path string, files snapshot) bool {
	loaded, err := serversIn(path, "mcpServers:\n"+render([]entry{server.entry}, "  "), files)
	again := loaded[server.Name]
	if server.Problem != "" && again.Problem != "" {
		again.Problem = server.Problem // only the source can name an input
	}
	return err == nil && reflect.DeepEqual(again.entry, server.entry) && reflect.DeepEqual(again.Server, server.Server)
}

// holds reports whether after is exactly the servers of before and added.
func holds(after, before map[string]resolved, added []entry) bool {
	want := slices.Clone(added)
	for _, server := range before {
		want = append(want, server.entry)
	}
	return len(after) == len(want) &&
		!slices.ContainsFunc(want, func(e entry) bool { return !reflect.DeepEqual(after[e.name].entry, e) })
}
