package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func stdioCommand() *cobra.Command {
	var path, data string
	var log logFlags
	cmd := &cobra.Command{
		Use:   "stdio",
		Short: "Serve the configured servers on standard input and output",
		Long:  "Serve the configured servers to a client that launches this command.\nSeveral may run at once, and beside serve.",
		Args:  noFileArgument,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseDatabase(); err != nil {
				return err
			}
			// Dying with the client's pipe would leave the children running.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			gw, cfg, err := app.Open(cmd.Context(), app.Options{
				Config: config.Source{Path: path}, ConfigOptional: !cmd.Flags().Changed("config"),
				Local: true, Data: data, Log: log.open(cmd), LoginCommand: stdioLogin(path, data),
			})
			if err != nil {
				return err
			}
			defer gw.Close()
			if err := gw.Start(cmd.Context(), cfg); err != nil {
				return err
			}
			return gw.ServeStdio(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	configFlag(cmd, &path)
	dataFlag(cmd, &data)
	log.register(cmd)
	return cmd
}
