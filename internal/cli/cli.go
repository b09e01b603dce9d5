// Package cli is the command line. Each command reads its flags, calls the
// package that does the work, and prints the outcome.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/version"
)

// errReported ends a command that has already said why it fails.
var errReported = errors.New("reported")

// A usageError is a fault in the command line that only its command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func wrongArguments(cmd *cobra.Command) error {
	return fmt.Errorf("the usage is: %s %s", cmd.Parent().CommandPath(), cmd.Use)
}

func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return wrongArguments(cmd)
	}
	return nil
}

// Main runs the process's command line, and returns its exit code.
func Main() int {
	// So little is alive that the collector would run every few hundred calls.
	// This counts as alive, and is never touched, so it takes no memory itself.
	ballast := make([]byte, 10<<20)
	defer runtime.KeepAlive(ballast)
	calmMonitor()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs a command line. It returns 0 for success, 1 for failure, and 2 if
// the command line itself is wrong.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	understood := false
	root := &cobra.Command{
		Use:           version.Name,
		Short:         "Put MCP servers behind one endpoint",
		Long:          "Put MCP servers behind one endpoint.\n\nA flag can also be set in the environment: --public-url as MCP_GATEWAY_PUBLIC_URL.\nThe commands that manage a gateway read only --data, --url, --workspace and --json there.",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmp.Or(cmd.ValidateFlagGroups(), readEnvironment(cmd), tidyFlags(cmd))
			if data := cmd.Flags().Lookup("data"); data != nil && data.Value.String() == "" {
				// As from an unset variable. It would mean the working directory.
				err = errors.New("--data must name a directory")
			}
			understood = err == nil
			return err
		},
	}
	addSection(root, "Run a gateway:", serveCommand(), stdioCommand(), checkCommand(), importCommand(), connectCommand(), readyCommand(), versionCommand())
	addSection(root, "Manage one:", statusCommand(), workspacesCommand(), serversCommand(), toolsCommand(), membersCommand(), keysCommand(),
		toolsetsCommand(), policyCommand(), approvalsCommand(), reviewCommand(), settingsCommand(), auditCommand(), backupCommand(), storeCommand(),
		loginCommand(), logoutCommand(), accountsCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch _, misused := errors.AsType[usageError](err); {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case understood && !misused:
		fmt.Fprintf(stderr, "%s: %v\n", version.Name, err)
		return 1
	}
	fmt.Fprintf(stderr, "%s: %v\nSee `%s --help`.\n", version.Name, err, cmd.CommandPath())
	return 2
}

func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
