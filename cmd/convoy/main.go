// Command convoy is the operator, the gateway, and the tools that go with them.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	_ "time/tzdata" // Guards may name a time zone, and the image has no zone files.

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/version"
)

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported is returned by a command that has already printed why it failed.
var errReported = errors.New("failed")

// usageError is a mistake in the command line that Cobra cannot detect.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	var wellFormed bool
	root := &cobra.Command{
		Use:           "convoy",
		Short:         "Convoy makes AI agents follow a procedure",
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			wellFormed = err == nil
			return err
		},
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(
		newInitCommand(), newImportCommand(), newSchemaCommand(), newValidateCommand(), newGraphCommand(), newTestCommand(), newReplayCommand(), newSuggestCommand(), newRankCommand(),
		newDemoCommand(), newRunCommand(), newConnectCommand(), newOperatorCommand(), newGatewayCommand(), newVersionCommand(),
		newConsoleCommand(), newLogCommand(), newRoomCommand(), newApprovalsCommand(), newLabelsCommand(), newStoreCommand(),
	)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailed
	case !wellFormed || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "convoy: %v\nUsage: %s\nRun '%s --help' for more.\n", err, usageOf(cmd), cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintf(os.Stderr, "convoy: %v\n", err)
		return exitFailed
	}
}

func usageOf(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this build's version",
		Long: "Version prints the tag or the commit that Convoy was built from, or (devel) if Go recorded neither.\n" +
			"A gateway reports the same version to hosts, in MCP's serverInfo.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), versionLine())
			return err
		},
	}
}

func versionLine() string {
	return fmt.Sprintf("convoy %s %s/%s %s", version.String(), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// printJSON writes a value for a person to read: indented, and without escaping <, > and &.
func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
