package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/store"
)

func newStoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "store", Short: "Back up, restore or erase a station's data", Args: cobra.NoArgs, RunE: needsSubcommand}
	client := addAdminFlags(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write a running station's rooms, log, evidence and model to a new file",
		Args:  cobra.ExactArgs(1),
		RunE:  client.connected(func(cmd *cobra.Command, args []string) error { return backUp(cmd, client, args[0]) }),
	}, &cobra.Command{
		Use:   "restore FILE",
		Short: "Restore a backup, from either kind of store, into a station that has not served any caller",
		Args:  cobra.ExactArgs(1),
		RunE:  client.connected(func(cmd *cobra.Command, args []string) error { return restore(cmd, client, args[0]) }),
	}, &cobra.Command{
		Use:   "erase CALLER",
		Short: "Delete a caller's rooms and requests, and the texts in their log entries",
		Args:  cobra.ExactArgs(1),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			return client.post(cmd.Context(), "/admin/erase", admin.Erasure{Caller: args[0]})
		}),
	})
	return cmd
}

// backUp never overwrites a file, and never leaves an incomplete one.
func backUp(cmd *cobra.Command, client *adminClient, name string) error {
	backup, err := client.send(cmd.Context(), http.MethodGet, "/admin/backup", nil, nil)
	if err != nil {
		return err
	}
	defer backup.Close()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	rows, err := store.CheckBackup(io.TeeReader(backup, file))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %d rows to %s.\n", rows, name)
	return nil
}

func restore(cmd *cobra.Command, client *adminClient, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var answer admin.Restored
	if err := client.exchange(cmd.Context(), http.MethodPost, "/admin/restore", nil, file, &answer); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Restored %d rows.\n", answer.Rows)
	return nil
}
