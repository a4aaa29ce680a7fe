package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

func init() { commands = append(commands, newRoomCommand) }

func newRoomCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "room", Short: "Show a room, reset it, or settle its unknown calls", Args: cobra.NoArgs, RunE: needsSubcommand}
	port := addAdminFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "show CALLER ROOM",
		Short: "Print a room's journey, lines and facts as JSON",
		Args:  cobra.ExactArgs(2),
		RunE: port.connected(func(cmd *cobra.Command, args []string) error {
			var room json.RawMessage
			if err := port.get(cmd.Context(), "/admin/room", url.Values{"caller": {args[0]}, "room": {args[1]}}, &room); err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), room)
		}),
	}, &cobra.Command{
		Use:   "unknown",
		Short: "List the calls of each line that has partly gone out",
		Args:  cobra.NoArgs,
		RunE:  port.connected(func(cmd *cobra.Command, _ []string) error { return listUnsettled(cmd, port) }),
	},
		newEndingCommand(port, "end", "End a room's journey, whatever its playbook says"),
		newEndingCommand(port, "reset", "End a room's journey, and drop its facts and the lines that have not gone out"),
		newSettleCommand(port))
	return cmd
}

func newEndingCommand(port *adminPort, verb, short string) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use: verb + " CALLER ROOM --reason TEXT", Short: short, Args: cobra.ExactArgs(2),
		RunE: port.connected(func(cmd *cobra.Command, args []string) error {
			return port.post(cmd.Context(), "/admin/room/"+verb, admin.Ending{Caller: args[0], Room: args[1], Reason: reason})
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the log")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

func newSettleCommand(port *adminPort) *cobra.Command {
	var verdict journey.Verdict
	var response string
	cmd := &cobra.Command{
		Use:   "settle CALLER ROOM LINE sent|failed|dropped",
		Short: "Say which way an unknown call went",
		Long: `Say which way an unknown call went, once you have looked its key up at the tool server:
  sent     it arrived, and is never sent again
  failed   it did not, and the next submit may send it
  dropped  give up what is left of the whole line`,
		Example: `  convoy room settle kiosk chat-1 l3 sent --response '{"id": "r-77"}'`,
		Args:    cobra.ExactArgs(4),
		RunE: port.connected(func(cmd *cobra.Command, args []string) (err error) {
			if verdict.Line, verdict.Outcome = args[2], journey.State(args[3]); response != "" {
				if verdict.Response, err = expression.Decode([]byte(response)); err != nil {
					return usageError{fmt.Errorf("--response is not JSON: %w", err)}
				}
			}
			return port.post(cmd.Context(), "/admin/unknown/settle", station.Settlement{RoomKey: store.RoomKey{Caller: args[0], Room: args[1]}, Verdict: verdict})
		}),
	}
	cmd.Flags().StringVar(&verdict.Call, "call", "", "the call's name, if the line has several that are unknown")
	cmd.Flags().StringVar(&response, "response", "", "with sent, the tool server's answer as JSON, for the outputs that later calls read")
	cmd.Flags().StringVar(&verdict.Reason, "reason", "", "how you know, for the log")
	return cmd
}

// listUnsettled quotes what others wrote, so that it cannot drive the terminal.
func listUnsettled(cmd *cobra.Command, port *adminPort) error {
	var all []station.Unsettled
	if err := port.get(cmd.Context(), "/admin/unknown", nil, &all); err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No line is partly sent.")
		return nil
	}
	table, quote := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), strconv.QuoteToGraphic
	fmt.Fprintln(table, "CALLER\tROOM\tLINE\tSKILL\tCALL\tSTATE\tKEY\tREASON")
	for _, one := range all {
		for _, call := range one.Line.Calls {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", quote(one.Caller), quote(one.Room), one.Line.ID, one.Line.Skill, call.Name, call.State, call.Key, quote(call.Reason))
		}
	}
	return table.Flush()
}
