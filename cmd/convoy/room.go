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
	}, &cobra.Command{
		Use:   "unreadable",
		Short: "List the rooms that cannot be decoded, and must be reset or erased",
		Args:  cobra.NoArgs,
		RunE: port.connected(func(cmd *cobra.Command, _ []string) error {
			var rooms json.RawMessage
			if err := port.get(cmd.Context(), "/admin/unreadable", nil, &rooms); err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), rooms)
		}),
	},
		newEndingCommand(port, "end", "End a room's journey, whatever its playbook says"),
		newEndingCommand(port, "reset", "End a room's journey, and drop its facts and the lines that have not gone out"),
		newSettleCommand(port), newSettleAllCommand(port))
	return cmd
}

func newEndingCommand(port *adminPort, verb, short string) *cobra.Command {
	var ending station.EndRequest
	cmd := &cobra.Command{
		Use: verb + " CALLER ROOM --reason TEXT", Short: short, Args: cobra.ExactArgs(2),
		RunE: port.connected(func(cmd *cobra.Command, args []string) error {
			ending.Caller, ending.Room = args[0], args[1]
			return port.post(cmd.Context(), "/admin/room/"+verb, ending)
		}),
	}
	cmd.Flags().StringVar(&ending.Reason, "reason", "", "why, for the log")
	cmd.Flags().StringVar(&ending.Journey, "journey", "", "change nothing unless the open journey has this id, which convoy room show prints")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

// listUnsettled quotes what others wrote, so that it cannot drive the terminal.
func listUnsettled(cmd *cobra.Command, port *adminPort) error {
	var all []station.UnsettledLine
	if err := port.get(cmd.Context(), "/admin/unknown", nil, &all); err != nil {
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
