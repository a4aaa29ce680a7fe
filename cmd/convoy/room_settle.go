package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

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
		for _, call := range listedCalls(one) {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\n",
				quote(one.Caller), quote(one.Room), one.Line.ID, skillOf(one.Line, call), call.Name, call.State, call.Key, call.Attempt, quote(call.Reason))
		}
	}
	return table.Flush()
}

// listedCalls returns a line's calls. For an undo, it adds the calls that still wait, or why none will be sent.
func listedCalls(one station.UnsettledLine) []*journey.Call {
	calls, undo := slices.Clone(one.Line.Calls), one.Line.Undo
	if undo == nil {
		return calls
	}
	if undo.Impossible != "" {
		return append(calls, &journey.Call{Name: "-", State: "impossible", Key: "-", Attempt: one.Attempt, Reason: undo.Impossible})
	}
	for _, planned := range undo.Calls {
		if !slices.ContainsFunc(calls, func(call *journey.Call) bool { return call.Name == planned.Name() }) {
			calls = append(calls, &journey.Call{Name: planned.Name(), State: protocol.Pending, Key: "-"})
		}
	}
	return calls
}

const undoPrefix = "undo:"

// skillOf returns the skill of a call. For an undo, it returns undoPrefix and the skill, or else the playbook, that is undone.
func skillOf(line *journey.Line, call *journey.Call) string {
	if line.Undo == nil {
		return line.Skill
	}
	for _, planned := range line.Undo.Calls {
		if planned.Name() == call.Name {
			return undoPrefix + planned.Skill
		}
	}
	return undoPrefix + line.Undo.Playbook
}

const settleRoute = "/admin/unknown/settle"

func newSettleCommand(client *adminClient) *cobra.Command {
	var settlement journey.Settlement
	var response string
	var attempt int
	cmd := &cobra.Command{
		Use:   "settle CALLER ROOM LINE sent|failed|dropped",
		Short: "Record the outcome of an unknown call",
		Long: `Record the outcome of an unknown call, after you have looked up its key on the tool server:
  sent     the call arrived, and is never sent again
  failed   the call did not arrive, and the next submit may send it
  dropped  give up all the remaining calls of the line
For an undo that has stopped, sent goes on with the remaining calls, and failed first sends this one again.
An undo that is listed as impossible can only be dropped.`,
		Example: `  convoy room settle kiosk chat-1 l3 sent --attempt 1 --response '{"id": "r-77"}'`,
		Args:    cobra.ExactArgs(4),
		RunE: client.connected(func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("attempt") {
				settlement.Attempt = &attempt
			}
			if settlement.Line, settlement.Outcome = args[2], protocol.State(args[3]); response != "" {
				if settlement.Response, err = exactjson.Decode([]byte(response)); err != nil {
					return usagef("--response is not JSON: %w", err)
				}
			}
			return client.post(cmd.Context(), settleRoute, station.SettleRequest{RoomKey: protocol.RoomKey{Caller: args[0], Room: args[1]}, Settlement: settlement})
		}),
	}
	cmd.Flags().StringVar(&settlement.Call, "call", "", "the call's name, if the line has several that are unknown")
	cmd.Flags().IntVar(&attempt, "attempt", 0, "change nothing unless the call is still at this attempt, which convoy room unknown prints")
	cmd.Flags().StringVar(&response, "response", "", "with sent, the tool server's answer as JSON; required if later calls read its outputs")
	cmd.Flags().StringVar(&settlement.Reason, "reason", "", "how you know the outcome, for the log")
	return cmd
}

// callFilter selects among the calls that convoy room unknown lists.
type callFilter struct {
	// keys are written KEY or KEY:ATTEMPT.
	keys          []string
	skill, caller string
}

func newSettleAllCommand(client *adminClient) *cobra.Command {
	var selected callFilter
	var reason string
	cmd := &cobra.Command{
		Use:   "settle-all sent|failed|dropped",
		Short: "Record the same outcome for many unknown calls",
		Long: `Record the same outcome for every unknown call that matches all of the flags, for example after a tool server's outage.
A call that cannot be settled is reported, and the others are still settled. If later calls read a call's outputs,
settle it as sent separately, with convoy room settle --response.
An undo that has failed or errored is selected only by its key, or by --skill undo:SKILL.`,
		Example: `  convoy room settle-all failed --skill refund --reason "the payment service was down"
  convoy room settle-all sent --key 9f2c41d07be3a6558d10c2e4f7a9b031:1 --key 03be77a1c9d24f6e8b5a1d0c3e7f9a42:2`,
		Args: cobra.ExactArgs(1),
		RunE: client.connected(func(cmd *cobra.Command, args []string) error {
			var all []station.UnsettledLine
			if err := client.get(cmd.Context(), "/admin/unknown", nil, &all); err != nil {
				return err
			}
			settlements, failures := selected.settlements(all, protocol.State(args[0]))
			for _, one := range settlements {
				one.Reason = reason
				where := fmt.Sprintf("%s %s %s %s", strconv.QuoteToGraphic(one.Caller), strconv.QuoteToGraphic(one.Room), one.Line, one.Call)
				if err := client.post(cmd.Context(), settleRoute, one); err != nil {
					failures = errors.Join(failures, fmt.Errorf("%s: %w", where, err))
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), where, one.Outcome)
				}
			}
			return failures
		}),
	}
	cmd.Flags().StringSliceVar(&selected.keys, "key", nil, "the calls with these keys, each written KEY or KEY:ATTEMPT")
	cmd.Flags().StringVar(&selected.skill, "skill", "", "the calls of this skill")
	cmd.Flags().StringVar(&selected.caller, "caller", "", "the calls of this caller")
	cmd.Flags().StringVar(&reason, "reason", "", "how you know the outcome, for the log")
	cmd.MarkFlagsOneRequired("key", "skill", "caller")
	return cmd
}

// settlements returns a settlement for each selected call, for the attempt that is listed. The error names the
// keys that matched nothing.
func (f callFilter) settlements(all []station.UnsettledLine, outcome protocol.State) (settlements []station.SettleRequest, err error) {
	unmatched, covered := slices.Clone(f.keys), map[string]bool{}
	for _, one := range all {
		for _, call := range one.Line.Calls {
			matches := func(key string) bool { return key == call.Key || key == fmt.Sprint(call.Key, ":", call.Attempt) }
			// An undo that is known to have failed is never settled by --caller alone, which could record it as sent.
			isNamedUndo := one.Line.Undo != nil && call == one.Line.CallToSettle("") && (f.keys != nil || f.skill != "")
			if call.State != protocol.Unknown && !isNamedUndo || f.keys != nil && !slices.ContainsFunc(f.keys, matches) ||
				f.skill != "" && f.skill != skillOf(one.Line, call) || f.caller != "" && f.caller != one.Caller {
				continue
			}
			// One settlement covers a call in all the lines that share it. Dropping covers a line with all its
			// calls.
			target := call.Key
			if unmatched = slices.DeleteFunc(unmatched, matches); outcome == protocol.Dropped {
				target = fmt.Sprintln(one.RoomKey, one.Line.ID)
			}
			if !covered[target] {
				settlement := journey.Settlement{Line: one.Line.ID, Call: call.Name, Attempt: &call.Attempt, Outcome: outcome}
				covered[target], settlements = true, append(settlements, station.SettleRequest{RoomKey: one.RoomKey, Settlement: settlement})
			}
		}
	}
	for _, key := range unmatched {
		err = errors.Join(err, fmt.Errorf("no unknown call matches the key %q", key))
	}
	if err == nil && len(settlements) == 0 {
		err = errors.New("no unknown call matches")
	}
	return settlements, err
}
