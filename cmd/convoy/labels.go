package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/protocol/status"
)

func newLabelsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "labels", Short: "Tell a station which playbook or method each request wanted", Args: cobra.NoArgs, RunE: needsSubcommand}
	client := addAdminFlags(cmd)
	cmd.AddCommand(newImportLabelsCommand(client), newReviewCommand(client))
	return cmd
}

func needsSubcommand(cmd *cobra.Command, _ []string) error {
	return usagef("%s needs a subcommand", cmd.CommandPath())
}

func newImportLabelsCommand(client *adminClient) *cobra.Command {
	fields, choice := labels.DefaultFields, ""
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Import labelled past requests, all or none",
		Long: `Import labelled past requests from JSON Lines, or from CSV with a header; - is standard input.
A label is a playbook's name or, with --choice, a method's name. A null or an empty cell means that none was wanted.
Only the text and the label are sent to the station.`,
		Example: `  convoy labels import --station canteen -n shop requests.jsonl
  convoy labels import --text Subject --label Category tickets.csv
  convoy labels import --choice returns/settle outcomes.csv`,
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
			query := url.Values{}
			if choice != "" {
				query.Set("choice", choice)
			}
			if err := client.exchange(cmd.Context(), http.MethodPost, "/admin/labels", query, bytes.NewReader(encodeAtOriginalLines(rows)), &answer); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Imported %d distinct requests from %d rows.\n", answer.Imported, len(rows))
			return nil
		}),
	}
	cmd.Flags().StringVar(&fields.Text, "text", fields.Text, "the column or key that holds the request")
	cmd.Flags().StringVar(&fields.Label, "label", fields.Label, "the column or key that holds the name of the playbook or the method")
	cmd.Flags().StringVar(&choice, "choice", "", "the task under choose: clm, as `PLAYBOOK/TASK`, whose methods the labels name")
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

var reviewReasons = map[string]string{
	learning.CountsAsWrong:    "counts as wrong until it has a label",
	learning.WouldBeEvidence:  "becomes evidence once you label it",
	learning.PlaybookUnproved: "its playbook has too few right decisions to be opened",
	learning.MethodUnproved:   "its method has too few right decisions to be picked",
}

// review walks an admin through the decisions that are waiting for a label.
type review struct {
	cmd    *cobra.Command
	client *adminClient
	keys   *bufio.Reader
	out    io.Writer
}

func newReviewCommand(client *adminClient) *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Label the decisions that delay promotion, most useful first, with one key press each",
		Args:  cobra.NoArgs,
		RunE: client.connected(func(cmd *cobra.Command, _ []string) error {
			var report status.Report
			var queue []learning.PendingDecision
			if err := client.get(cmd.Context(), status.Path, nil, &report); err != nil {
				return err
			}
			if err := client.get(cmd.Context(), "/admin/decisions", url.Values{"limit": {strconv.Itoa(limit)}}, &queue); err != nil {
				return err
			}
			r := review{cmd, client, bufio.NewReader(cmd.InOrStdin()), cmd.OutOrStdout()}
			fmt.Fprintf(r.out, "The station is in %s: %s.\n", report.Mode, report.Message)
			for _, choice := range report.Choices {
				fmt.Fprintf(r.out, "The choice %s is in %s: %s.\n", choice.Name, choice.Mode, choice.Message)
			}
			return r.walk(queue)
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 100, "how many decisions to go through")
	return cmd
}

func (r review) walk(queue []learning.PendingDecision) error {
	if len(queue) == 0 {
		fmt.Fprintln(r.out, "No decision is waiting for a label.")
		return nil
	}
	labelled := map[int]bool{}
	defer func() { fmt.Fprintf(r.out, "\nLabelled %d of %d.\n", len(labelled), len(queue)) }()
	for i := 0; i < len(queue); {
		pending := queue[i]
		r.show(pending, i+1, len(queue))
		key, err := r.key()
		var label string
		switch guess := int(key - '1'); {
		case errors.Is(err, io.EOF) || key == 'q' || key == ctrlC || key == ctrlD:
			return nil
		case err != nil:
			return err
		case key == 's':
			i++
			continue
		case key == 'b':
			i = max(0, i-1)
			continue
		case key == 'n':
		case key == 'o':
			if len(pending.Methods) > 0 {
				fmt.Fprintf(r.out, "Method (%s): ", strings.Join(pending.Methods, ", "))
			} else {
				fmt.Fprint(r.out, "Playbook: ")
			}
			typed, _ := r.keys.ReadString('\n') // Reading the next key returns the same error.
			if label = strings.TrimSpace(typed); label == "" {
				continue
			}
		case guess >= 0 && guess < len(pending.Guesses):
			label = pending.Guesses[guess].Name
		default:
			continue
		}
		if err := r.client.post(r.cmd.Context(), "/admin/decisions/label", admin.Labelling{ID: pending.ID, Door: pending.Door, Label: &label}); err != nil {
			if key != 'o' {
				return err
			}
			fmt.Fprintln(r.out, err)
			continue
		}
		labelled[i] = true
		i++
	}
	return nil
}

// show prints a decision. It quotes untrusted text, so that the text cannot control the terminal.
func (r review) show(pending learning.PendingDecision, number, total int) {
	fmt.Fprintf(r.out, "\n%d of %d, at %s: %s\n  %s\n", number, total, pending.Door, reviewReasons[pending.Why], strconv.QuoteToGraphic(pending.Text))
	for i, guess := range pending.Guesses {
		fmt.Fprintf(r.out, "  [%d] %s (%.2f) %s\n", i+1, guess.Name, guess.Score, strconv.QuoteToGraphic(guess.Purpose))
	}
	fmt.Fprintln(r.out, "  [n] none  [o] other  [s] skip  [b] back  [q] quit")
}

const ctrlC, ctrlD = 3, 4

func (r review) key() (rune, error) {
	if input, isFile := r.cmd.InOrStdin().(*os.File); isFile && isTerminal(input) {
		oldState, err := term.MakeRaw(int(input.Fd()))
		if err != nil {
			return 0, err
		}
		defer term.Restore(int(input.Fd()), oldState) //nolint:errcheck // There is no other way to restore the terminal.
		// Discard the rest of an arrow or function key's escape sequence, so that it is not read as a label.
		defer func() { _, _ = r.keys.Discard(r.keys.Buffered()) }()
	}
	for {
		if key, _, err := r.keys.ReadRune(); err != nil || !unicode.IsSpace(key) {
			return unicode.ToLower(key), err
		}
	}
}
