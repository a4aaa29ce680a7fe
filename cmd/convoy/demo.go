package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"convoy.dev/convoy/examples/demo"
	"convoy.dev/convoy/examples/tools"
)

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted agent use a station, without a cluster",
		Long: "Demo starts the canteen sample and its tool server on loopback. A scripted MCP client is refused a\n" +
			"write and submits an order, then the model is promoted to enforce. In a terminal, the station stays up for\n" +
			"your own agent, with its console. Nothing is kept afterwards.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			site, err := demo.Start(cmd.Context(), demo.Sample, logger)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if err = demo.Play(cmd.Context(), site, out); err == nil && isTerminal(out) {
				fmt.Fprintf(out, demoInvitation, site.URL, site.Token, site.ConsoleLink(), site.AdminToken)
				<-cmd.Context().Done()
			}
			return errors.Join(err, site.Close())
		},
	}
	cmd.AddCommand(newDemoToolsCommand(), newDemoDeploymentsCommand())
	return cmd
}

const demoInvitation = `
Your turn: the station stays up until you press Ctrl-C. Give your agent this MCP server, and ask it
for lunch. A room is one conversation: change its name to start a new one.

   {"mcpServers": {"canteen": {
     "type": "http",
     "url": "%s",
     "headers": {"Authorization": "Bearer %s", "Convoy-Room": "mine"}
   }}}

The console shows what the station allowed and refused, and why. This link signs you in, once:

   %s

After that, sign in with the admin token %s
`

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newDemoToolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "Serve the samples' tool servers",
		Long: "Tools runs the samples' tool servers, each under its own path, such as /canteen, and prints each\n" +
			"write that reaches them. Their data is made up and kept in memory. They need no token.",
		Args: cobra.NoArgs,
	}
	address := cmd.Flags().String("listen", "127.0.0.1:9000", "the address to serve on")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return err
		}
		logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		logger.Info("serving the tool servers of the samples", "address", listener.Addr())
		return tools.Serve(cmd.Context(), listener, logWrites(logger))
	}
	return cmd
}

func logWrites(logger *slog.Logger) func(tools.Write) {
	return func(write tools.Write) {
		logger.Info("write", "tool", write.Tool, "arguments", string(write.Arguments))
	}
}
