//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"regexp"
	"strings"
)

// A table is printed as Markdown, a row at a time.
type table struct {
	columns string
	rows    []row
}

// A row measures the cells that follow its name.
type row struct {
	name    string
	measure func(*rig) (string, error)
}

// each returns a row for each scenario.
func each(measure func(*rig, scenario) (string, error), scenarios []scenario) (rows []row) {
	for _, s := range scenarios {
		rows = append(rows, row{s.name, func(r *rig) (string, error) { return measure(r, s) }})
	}
	return rows
}

// skipped says what a row needs that is not installed.
type skipped string

func (s skipped) Error() string { return string(s) }

// print measures the selected rows. One that fails does not stop the others.
func (t table) print(r *rig, selected *regexp.Regexp) (failures error) {
	head := fmt.Sprintf("\n| %s |\n|---|%s\n", t.columns, strings.Repeat("--:|", strings.Count(t.columns, "|")))
	for _, row := range t.rows {
		if !selected.MatchString(row.name) {
			continue
		}
		cells, err := r.run(row)
		if why, ok := errors.AsType[skipped](err); ok {
			log.Printf("bench: %s is left out: %s", row.name, why)
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", row.name, err))
		} else {
			fmt.Printf("%s| %s | %s |\n", head, row.name, cells)
			head = ""
		}
	}
	return failures
}
