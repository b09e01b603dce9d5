package vault

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Open returns the vault for the key in the environment, or else for the one in
// dir. If there is neither, it generates one in dir, or else fails with fs.ErrNotExist.
func Open(dir string, generate bool) (*Vault, error) {
	if encoded := os.Getenv(KeyVariable); encoded != "" {
		return New(KeyVariable, encoded)
	}
	path := filepath.Join(dir, "secret.key")
	v, err := read(path)
	if !generate || !errors.Is(err, fs.ErrNotExist) {
		return v, err
	}
	// A link replaces nothing, so processes that start together all read the same key.
	if err := Random().write(path, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return read(path)
}

func read(path string) (*Vault, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := New(path, string(content))
	if err == nil {
		v.inFile = true
	}
	return v, err
}

// write gives the key's file its name only once it is whole, and on disk.
func (v *Vault) write(path string, name func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "secret-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, base64.StdEncoding.EncodeToString(v.key))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	defer syncDir(path)
	return name(draft.Name(), path)
}

func syncDir(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
}

// InFile reports whether Source is a file, which the following methods need.
func (v *Vault) InFile() bool { return v.inFile }

func (v *Vault) successor() string { return v.Source + ".new" }

// SetSuccessor writes the key that is to replace this one beside it.
func (v *Vault) SetSuccessor(next *Vault) error { return next.write(v.successor(), os.Rename) }

// Successor returns that key, as it will be after Retire.
func (v *Vault) Successor() (*Vault, error) {
	next, err := read(v.successor())
	if err == nil {
		next.Source = v.Source
	}
	return next, err
}

// Retire puts the successor in this key's place. It keeps this one, which earlier
// backups need, and returns the path that it has now.
func (v *Vault) Retire() (string, error) {
	retired := v.Source + ".until-" + time.Now().UTC().Format("20060102-150405.000")
	if err := v.write(retired, os.Rename); err != nil {
		return "", err
	}
	defer syncDir(v.Source)
	return retired, os.Rename(v.successor(), v.Source)
}
