package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// readyCommand is a health check for images that have no shell and no curl.
func readyCommand() *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:   "ready",
		Short: "Succeed if the gateway on this machine is ready for requests",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			local, err := announced(data)
			if errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("no gateway is serving from %s", data)
			} else if err != nil {
				return err
			}
			r := &remote{cmd: cmd, address: address{URL: local.URL}}
			defer r.close()
			if err := r.dial(); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), 4*time.Second)
			defer cancel()
			resp, err := r.open(ctx, http.MethodGet, "/readyz", nil)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			return r.say("ready")
		},
	}
	dataFlag(cmd, &data)
	return cmd
}
