package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 16 << 20

// A snapshot holds, by path, the files that one load rests on: the config
// file and the env and CA files that it names. Each is read once.
type snapshot map[string]contents

// contents is the text of a file, or why it has none.
type contents struct {
	text string
	crlf bool // its lines ended in CRLF, which text has as LF
	err  error
}

func (s snapshot) read(path string) (string, error) {
	c, ok := s[path]
	if !ok {
		c = readText(path)
		s[path] = c
	}
	return c.text, c.err
}

// readText reads UTF-8, or UTF-16 that has a byte-order mark.
func readText(path string) contents {
	f, err := os.Open(path)
	if err != nil {
		return contents{err: err}
	}
	defer f.Close()
	return readFrom(path, f)
}

func readFrom(path string, f io.Reader) contents {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return contents{err: err}
	}
	if len(data) > maxFileSize {
		return contents{err: fmt.Errorf("%s: the file is larger than %d MiB", path, maxFileSize>>20)}
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return contents{err: inFile(path, errorAt(number, "the text is not UTF-8; save the file as UTF-8"))}
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	return contents{text: text, crlf: len(text) < len(data)}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// replaceFile gives the file at path, or the one it links to, new contents in
// one step, readable by its owner alone.
func replaceFile(path, text string) error {
	path = linkTarget(path)
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir+".", 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(dir+".", "."+name+".*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.WriteString(text)
	if err := errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	return os.Rename(tmp.Name(), path)
}

// linkTarget follows symbolic links, even to a file that does not exist yet.
// It cleans no path, since a .. may follow a linked directory.
func linkTarget(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return path
}
