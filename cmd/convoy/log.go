package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"
)

func newLogCommand() *cobra.Command {
	var caller, room, playbook, after string
	var since time.Duration
	var follow bool
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Print a station's audit log as JSON Lines, oldest first",
		Example: `  convoy log --station canteen -n shop --since 1h --follow | jq 'select(.event == "refused")'`,
		Args:    cobra.NoArgs,
	}
	client := addAdminFlags(cmd)
	cmd.RunE = client.connected(func(cmd *cobra.Command, _ []string) error {
		query := url.Values{"caller": {caller}, "room": {room}, "playbook": {playbook}, "after": {after}}
		if since > 0 {
			query.Set("since", time.Now().Add(-since).Format(time.RFC3339Nano))
		}
		for {
			if err := printLog(cmd, client, query); !follow || err != nil && cmd.Context().Err() == nil {
				return err
			}
			select {
			case <-cmd.Context().Done():
				return nil
			case <-time.After(time.Second):
			}
		}
	})
	cmd.Flags().StringVar(&caller, "caller", "", "only this caller's entries")
	cmd.Flags().StringVar(&room, "room", "", "only this room's entries")
	cmd.Flags().StringVar(&playbook, "playbook", "", "only this playbook's entries")
	cmd.Flags().StringVar(&after, "after", "", "only the entries after the one with this id")
	cmd.Flags().DurationVar(&since, "since", 0, "only the entries newer than this, such as 10m")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new entries")
	return cmd
}

// printLog prints the matching entries, and updates the query to continue after the last one.
func printLog(cmd *cobra.Command, client *adminClient, query url.Values) error {
	body, err := client.send(cmd.Context(), http.MethodGet, "/admin/log", query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for entries := json.NewDecoder(io.TeeReader(body, cmd.OutOrStdout())); ; {
		var entry struct{ ID string }
		if err := entries.Decode(&entry); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the log is incomplete: %w", err)
		}
		query.Set("after", entry.ID)
	}
}
