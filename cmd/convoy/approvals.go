package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

func newApprovalsCommand() *cobra.Command {
	var agents apiClient
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List, approve and reject the lines that are waiting for you",
		Long:  "List, approve and reject the lines that are waiting for you. Put your own token in " + callerTokenVariable + ".",
		Args:  cobra.NoArgs,
	}
	cmd.PersistentFlags().StringVar(&agents.url, "url", "http://127.0.0.1:8080", "the URL that agents use to reach the station")
	asApprover := func(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			agents.url, agents.token = strings.TrimSuffix(agents.url, "/mcp"), strings.TrimSpace(os.Getenv(callerTokenVariable))
			if agents.token == "" {
				return usagef("put your own token for the station in %s", callerTokenVariable)
			}
			return work(cmd, args)
		}
	}
	cmd.RunE = asApprover(func(cmd *cobra.Command, _ []string) error {
		var waiting []rooms.Approval
		if err := agents.get(cmd.Context(), "/approvals", nil, &waiting); err != nil {
			return err
		}
		showApprovals(cmd.OutOrStdout(), waiting)
		return nil
	})
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "Show what each line would send, and who asked", Args: cobra.NoArgs, RunE: cmd.RunE})
	for decision, short := range map[string]string{station.Approve: "Allow a line to be sent, once", station.Reject: "Reject a line, and tell the agent why"} {
		body := station.ApprovalDecision{Decision: decision}
		decide := &cobra.Command{Use: decision + " ID", Short: short, Args: cobra.ExactArgs(1), RunE: asApprover(func(cmd *cobra.Command, args []string) error {
			return agents.post(cmd.Context(), "/approvals/"+url.PathEscape(args[0]), body)
		})}
		decide.Flags().StringVar(&body.Reason, "reason", "", "the reason, for the log; for a rejection, the agent sees it too")
		cmd.AddCommand(decide)
	}
	return cmd
}

func showApprovals(out io.Writer, waiting []rooms.Approval) {
	if len(waiting) == 0 {
		fmt.Fprintln(out, "No line is waiting for your approval.")
	}
	for _, a := range waiting {
		fmt.Fprintf(out, "%s  %s\n  asked by %s in room %s, at %s\n", a.ID, escapeInvisible(a.Label), escapeInvisible(a.Caller), escapeInvisible(a.Room), a.AskedAt.Format(time.RFC3339))
		fmt.Fprintf(out, "  %s %s\n", a.Skill, escapeInvisible(string(exactjson.Encode(a.Item))))
		for _, call := range a.Calls {
			fmt.Fprintf(out, "  sends %s to %s: %s\n", escapeInvisible(call.Tool), call.Upstream, escapeInvisible(string(exactjson.Encode(call.Args))))
			if len(call.Later) > 0 {
				fmt.Fprintf(out, "    and these arguments, computed at submit: %s\n", escapeInvisible(strings.Join(call.Later, ", ")))
			}
		}
	}
}

// escapeInvisible escapes characters that could control the terminal, or hide or reorder what an approver
// reads.
func escapeInvisible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
