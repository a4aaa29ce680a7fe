package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/version"
)

func init() { commands = append(commands, newVersionCommand) }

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
