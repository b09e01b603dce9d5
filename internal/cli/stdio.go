package cli

import (
	"cmp"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/version"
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

// stdioLogin returns the command that logs in for a stdio gateway. A terminal has
// another directory than the client gave that one, and maybe another environment.
func stdioLogin(path, data string) func(server string) string {
	absolute := func(name string) string {
		full, _ := filepath.Abs(name)
		return shellWord(cmp.Or(full, name))
	}
	return func(server string) string {
		program := version.Name
		if _, err := exec.LookPath(program); err != nil {
			self, _ := os.Executable()
			program = shellWord(cmp.Or(self, program))
		}
		line := program + " login " + server + " --stdio --data " + absolute(data)
		if _, err := os.Stat(path); err == nil {
			line += " --config " + absolute(path)
		}
		return line
	}
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	} else if runtime.GOOS == "windows" {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
