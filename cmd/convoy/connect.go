package main

import (
	"cmp"
	"crypto/rand"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/connect"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
)

// tokenFlags say where a caller's token comes from.
type tokenFlags struct {
	file, command    string
	account, station string
	kubeFlags
}

func newConnectCommand() *cobra.Command {
	var room string
	var from tokenFlags
	cmd := &cobra.Command{
		Use:   "connect URL",
		Short: "Serve a station over stdio, for a desktop host",
		Long: "Connect is a stdio MCP server that forwards to a station. Each process is one room.\n" +
			"The token is read from CONVOY_TOKEN, unless a flag names another source.",
		Example: "  convoy connect https://agents.example.com/canteen --token-file ~/.config/canteen.token",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoint, err := connect.Endpoint(args[0])
			if err != nil {
				return usageError{err}
			}
			if cmd.Flags().Changed("room") && !protocol.IsID(room) {
				return usagef("--room must be printable text of 1 to 256 bytes")
			}
			token, err := from.token()
			if err == nil {
				_, err = token.Get(cmd.Context())
			}
			if err != nil {
				return err
			}
			return connect.Serve(cmd.Context(), &mcp.StdioTransport{}, connect.Station{URL: endpoint, Room: cmp.Or(room, "connect-"+rand.Text()), Token: token})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&room, "room", "", "an existing room to continue in, instead of a new one")
	flags.StringVar(&from.file, "token-file", "", "a file that holds the token, read for each call")
	flags.StringVar(&from.command, "token-command", "", "a shell command that prints the token, run again before it expires")
	flags.StringVar(&from.account, "service-account", "", "a service account to request tokens for, through the kubeconfig")
	flags.StringVar(&from.station, "station", "", "the Station that the service account's tokens are for")
	from.addKubeFlags(flags, "the namespace of the service account and the Station")
	cmd.MarkFlagsMutuallyExclusive("token-file", "token-command", "service-account")
	cmd.MarkFlagsRequiredTogether("service-account", "station")
	return cmd
}

func (f *tokenFlags) token() (*connect.Token, error) {
	switch {
	case f.account != "":
		return f.serviceAccount()
	case f.hasKubeFlags():
		return nil, usagef("--kubeconfig, --context and --namespace can be used only with --service-account")
	case f.file != "":
		return connect.FromFile(f.file), nil
	case f.command != "":
		return connect.FromCommand(f.command), nil
	default:
		return connect.FromVariable(callerTokenVariable), nil
	}
}

func (f *tokenFlags) serviceAccount() (*connect.Token, error) {
	cluster, err := f.newKubeClient()
	if err != nil {
		return nil, err
	}
	return connect.FromServiceAccount(cluster.api.ServiceAccounts(cluster.namespace), f.account, status.Audience(cluster.namespace, f.station)), nil
}
