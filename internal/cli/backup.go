package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

type backupReport struct {
	File      string `json:"file"`
	Bytes     int64  `json:"bytes"`
	SecretKey string `json:"secret_key_source"`
}

func backupCommand() *cobra.Command {
	cmd := manage("backup FILE", "Write a consistent copy of the store, even while the gateway runs", func(r *remote, args []string) error {
		report, err := r.download(args[0])
		if err != nil {
			return err
		} else if r.json {
			return printJSON(r.cmd, report)
		}
		where := "the file " + report.SecretKey + " on the gateway's machine"
		if report.SecretKey == vault.KeyVariable {
			where = "the gateway's " + vault.KeyVariable
		}
		return r.say(`Wrote %s (%s).

The copy does not open without the secret key, which is not in it. That key is
%s.
Keep the key safe, and apart from the copy: together they give every stored credential.

To restore, put the copy in an empty data directory as gateway.db, and give the
key beside it as secret.key, or in %s.`, report.File, humanize.Bytes(uint64(report.Bytes)), where, vault.KeyVariable)
	})
	cmd.Annotations, cmd.ValidArgsFunction = needsOnlyStore, nil
	return cmd
}

// download gives the file its name only once it is whole.
func (r *remote) download(path string) (report backupReport, err error) {
	if _, err := os.Lstat(path); err == nil {
		return report, fmt.Errorf("%s exists already; name a new file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part-*")
	if err != nil {
		return report, fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err)) // without the draft's name
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	resp, err := r.open(r.cmd.Context(), http.MethodPost, "/backup", nil)
	if err != nil {
		return report, err
	}
	defer resp.Body.Close()
	report.File = path
	report.SecretKey, _ = url.PathUnescape(resp.Header.Get(api.SecretKeyHeader))
	report.Bytes, err = io.Copy(draft, resp.Body)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return report, fmt.Errorf("no backup was made: %w", err)
	}
	return report, os.Rename(draft.Name(), path)
}
