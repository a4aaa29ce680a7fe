package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/guidance/labels"
)

func init() { commands = append(commands, newLabelsCommand) }

func newLabelsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "labels", Short: "Tell a station which playbook each request wanted", Args: cobra.NoArgs, RunE: needsSubcommand}
	client := addAdminFlags(cmd)
	cmd.AddCommand(newImportLabelsCommand(client), newReviewCommand(client))
	return cmd
}

func needsSubcommand(cmd *cobra.Command, _ []string) error {
	return usageError{fmt.Errorf("%s needs a subcommand", cmd.CommandPath())}
}

func newImportLabelsCommand(client *adminClient) *cobra.Command {
	fields := labels.DefaultFields
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Import labelled past requests, all or none",
		Long: `Import labelled past requests from JSON Lines, or from CSV with a header; - is standard input.
A label is a playbook's name. A null or an empty cell means that no playbook was wanted.
Only the text and the label are sent to the station.`,
		Example: `  convoy labels import --station canteen -n shop requests.jsonl
  convoy labels import --text Subject --label Category tickets.csv`,
		Args: cobra.ExactArgs(1),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			rows, err := readLabels(cmd, args[0], fields)
			if err != nil {
				return err
			}
			if len(rows) == 0 {
				return fmt.Errorf("%s has no requests", args[0])
			}
			var answer admin.Imported
			if err := client.exchange(cmd.Context(), http.MethodPost, "/admin/labels", nil, bytes.NewReader(encodeAtOriginalLines(rows)), &answer); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Imported %d distinct requests from %d rows.\n", answer.Imported, len(rows))
			return nil
		}),
	}
	cmd.Flags().StringVar(&fields.Text, "text", fields.Text, "the column or key that holds the request")
	cmd.Flags().StringVar(&fields.Label, "label", fields.Label, "the column or key that holds the playbook's name")
	return cmd
}

// readLabels reads a file of requests, or standard input if name is "-".
func readLabels(cmd *cobra.Command, name string, fields labels.Fields) ([]labels.Row, error) {
	file := io.NopCloser(cmd.InOrStdin())
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
	}
	defer file.Close()
	rows, err := fields.Read(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s:\n%w", name, err)
	}
	return rows, nil
}

// encodeAtOriginalLines writes each row as JSON on its original line number, so that line numbers in the
// station's errors match the user's file.
func encodeAtOriginalLines(rows []labels.Row) []byte {
	var body []byte
	line := 1
	for _, row := range rows {
		body = append(append(body, bytes.Repeat([]byte{'\n'}, row.Line-line)...), exactjson.Encode(row)...)
		line = row.Line
	}
	return body
}
