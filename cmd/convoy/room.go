package main

import (
	"encoding/json"
	"net/url"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/station"
)

func newRoomCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "room", Short: "Show a room, reset it, or settle its unknown calls", Args: cobra.NoArgs, RunE: needsSubcommand}
	client := addAdminFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "show CALLER ROOM",
		Short: "Print a room's journey, steps, lines and facts as JSON",
		Args:  cobra.ExactArgs(2),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			return printResponse(cmd, client, "/admin/room", url.Values{"caller": {args[0]}, "room": {args[1]}})
		}),
	}, &cobra.Command{
		Use:   "unknown",
		Short: "List the calls of each partly sent line, and of each undo that needs an admin",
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
