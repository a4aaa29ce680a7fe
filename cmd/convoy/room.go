package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/station"
)

func init() { commands = append(commands, newRoomCommand) }

func newRoomCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "room", Short: "Show a room, reset it, or settle its unknown calls", Args: cobra.NoArgs, RunE: needsSubcommand}
	client := addAdminFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "show CALLER ROOM",
		Short: "Print a room's journey, lines and facts as JSON",
		Args:  cobra.ExactArgs(2),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			return printResponse(cmd, client, "/admin/room", url.Values{"caller": {args[0]}, "room": {args[1]}})
		}),
	}, &cobra.Command{
		Use:   "unknown",
		Short: "List the calls of each line that has been partly sent",
		Args:  cobra.NoArgs,
		RunE:  client.connected(func(cmd *cobra.Command, _ []string) error { return listUnsettled(cmd, client) }),
	}, &cobra.Command{
		Use:   "unreadable",
		Short: "List the rooms that cannot be decoded, and must be reset or erased",
		Args:  cobra.NoArgs,
		RunE: client.connected(func(cmd *cobra.Command, _ []string) error {
			return printResponse(cmd, client, "/admin/unreadable", nil)
		}),
	},
		newEndCommand(client, "end", "End a room's journey, even if its playbook does not allow that"),
		newEndCommand(client, "reset", "End a room's journey, and drop its facts and the lines that have not been sent"),
		newSettleCommand(client), newSettleAllCommand(client))
	return cmd
}

func printResponse(cmd *cobra.Command, client *adminClient, path string, query url.Values) error {
	var response json.RawMessage
	if err := client.get(cmd.Context(), path, query, &response); err != nil {
		return err
	}
	return printJSON(cmd.OutOrStdout(), response)
}

func newEndCommand(client *adminClient, verb, short string) *cobra.Command {
	var request station.EndRequest
	cmd := &cobra.Command{
		Use: verb + " CALLER ROOM --reason TEXT", Short: short, Args: cobra.ExactArgs(2),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			request.Caller, request.Room = args[0], args[1]
			return client.post(cmd.Context(), "/admin/room/"+verb, request)
		}),
	}
	cmd.Flags().StringVar(&request.Reason, "reason", "", "the reason, for the log")
	cmd.Flags().StringVar(&request.Journey, "journey", "", "change nothing unless the open journey has this id, which convoy room show prints")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

// listUnsettled prints the partly sent lines. It quotes untrusted text, so that the text cannot control the
// terminal.
func listUnsettled(cmd *cobra.Command, client *adminClient) error {
	var all []station.UnsettledLine
	if err := client.get(cmd.Context(), "/admin/unknown", nil, &all); err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No line is partly sent.")
		return nil
	}
	table, quote := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), strconv.QuoteToGraphic
	fmt.Fprintln(table, "CALLER\tROOM\tLINE\tSKILL\tCALL\tSTATE\tKEY\tATTEMPT\tREASON")
	for _, one := range all {
		for _, call := range one.Line.Calls {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\n",
				quote(one.Caller), quote(one.Room), one.Line.ID, one.Line.Skill, call.Name, call.State, call.Key, call.Attempt, quote(call.Reason))
		}
	}
	return table.Flush()
}
