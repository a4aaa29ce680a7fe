package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

const settleRoute = "/admin/unknown/settle"

func newSettleCommand(port *adminPort) *cobra.Command {
	var verdict journey.Settlement
	var response string
	var attempt int
	cmd := &cobra.Command{
		Use:   "settle CALLER ROOM LINE sent|failed|dropped",
		Short: "Say which way an unknown call went",
		Long: `Say which way an unknown call went, once you have looked its key up at the tool server:
  sent     it arrived, and is never sent again
  failed   it did not, and the next submit may send it
  dropped  give up what is left of the whole line`,
		Example: `  convoy room settle kiosk chat-1 l3 sent --attempt 1 --response '{"id": "r-77"}'`,
		Args:    cobra.ExactArgs(4),
		RunE: port.connected(func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("attempt") {
				verdict.Attempt = &attempt
			}
			if verdict.Line, verdict.Outcome = args[2], protocol.State(args[3]); response != "" {
				if verdict.Response, err = exactjson.Decode([]byte(response)); err != nil {
					return usageError{fmt.Errorf("--response is not JSON: %w", err)}
				}
			}
			return port.post(cmd.Context(), settleRoute, station.SettleRequest{RoomKey: protocol.RoomKey{Caller: args[0], Room: args[1]}, Settlement: verdict})
		}),
	}
	cmd.Flags().StringVar(&verdict.Call, "call", "", "the call's name, if the line has several that are unknown")
	cmd.Flags().IntVar(&attempt, "attempt", 0, "change nothing unless the call is still at this attempt, which convoy room unknown prints")
	cmd.Flags().StringVar(&response, "response", "", "with sent, the tool server's answer as JSON; required if later calls read its outputs")
	cmd.Flags().StringVar(&verdict.Reason, "reason", "", "how you know, for the log")
	return cmd
}

// unknownCalls selects among the calls that convoy room unknown lists.
type unknownCalls struct {
	// keys are written KEY or KEY:ATTEMPT.
	keys          []string
	skill, caller string
}

func newSettleAllCommand(port *adminPort) *cobra.Command {
	var selected unknownCalls
	var reason string
	cmd := &cobra.Command{
		Use:   "settle-all sent|failed|dropped",
		Short: "Give one verdict on many unknown calls",
		Long: `Give one verdict on each unknown call that matches all of the flags, such as after an outage of a tool server.
A call that cannot be settled is reported, and the others go on. One whose outputs later calls read must be
settled as sent by itself, with convoy room settle --response.`,
		Example: `  convoy room settle-all failed --skill refund --reason "the payment service was down"
  convoy room settle-all sent --key 9f2c41d07be3a6558d10c2e4f7a9b031:1 --key 03be77a1c9d24f6e8b5a1d0c3e7f9a42:2`,
		Args: cobra.ExactArgs(1),
		RunE: port.connected(func(cmd *cobra.Command, args []string) error {
			var all []station.UnsettledLine
			if err := port.get(cmd.Context(), "/admin/unknown", nil, &all); err != nil {
				return err
			}
			settlements, failures := selected.settlements(all, protocol.State(args[0]))
			for _, one := range settlements {
				one.Reason = reason
				where := fmt.Sprintf("%s %s %s %s", strconv.QuoteToGraphic(one.Caller), strconv.QuoteToGraphic(one.Room), one.Line, one.Call)
				if err := port.post(cmd.Context(), settleRoute, one); err != nil {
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
	cmd.Flags().StringVar(&reason, "reason", "", "how you know, for the log")
	cmd.MarkFlagsOneRequired("key", "skill", "caller")
	return cmd
}

// settlements gives a verdict for each selected call, on the attempt that is listed. Its error names what matched nothing.
func (u unknownCalls) settlements(all []station.UnsettledLine, outcome protocol.State) (settlements []station.SettleRequest, err error) {
	unmatched, judged := slices.Clone(u.keys), map[string]bool{}
	for _, one := range all {
		for _, call := range one.Line.Calls {
			isIt := func(key string) bool { return key == call.Key || key == fmt.Sprint(call.Key, ":", call.Attempt) }
			if call.State != protocol.Unknown || u.keys != nil && !slices.ContainsFunc(u.keys, isIt) ||
				u.skill != "" && u.skill != one.Line.Skill || u.caller != "" && u.caller != one.Caller {
				continue
			}
			// One verdict settles a call for all the lines that share it, or drops a line with all its calls.
			subject := call.Key
			if unmatched = slices.DeleteFunc(unmatched, isIt); outcome == protocol.Dropped {
				subject = fmt.Sprintln(one.RoomKey, one.Line.ID)
			}
			if !judged[subject] {
				verdict := journey.Settlement{Line: one.Line.ID, Call: call.Name, Attempt: &call.Attempt, Outcome: outcome}
				judged[subject], settlements = true, append(settlements, station.SettleRequest{RoomKey: one.RoomKey, Settlement: verdict})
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
