// Command convoy is the operator, the gateway, and the tools that go with them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // Guards may name a time zone, and the image has no zone files.

	"github.com/spf13/cobra"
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

// commands holds the constructor of each command. Each command's file adds to it in an init function.
var commands []func() *cobra.Command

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
	for _, command := range commands {
		root.AddCommand(command())
	}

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
