package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/embeddings"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/guidance/ranker"
)

func newRankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank -f FILE... [--learn FILE] [--choice PLAYBOOK/TASK] FILE",
		Short: "Try a station's model on a file of requests",
		Long: `Rank trains the station's model and prints a JSON line for each request: the best playbook, its score,
and the band that the score falls in, regardless of the station's mode and of the caller.

Requests are JSON Lines of {"text", "label"}, or CSV with those columns. A label is a playbook's name,
or null (an empty cell) for none. If the ranked requests have labels, the accuracy, precision,
coverage and calibration error are printed to standard error.

With --choice, it ranks the methods of that task instead, and labels are the names of methods.`,
		Example: "  convoy rank -f config/samples/canteen --learn march.csv april.csv\n" +
			`  echo '{"text": "order lunch for the team"}' | convoy rank -f config/samples/canteen -`,
		Args: cobra.ExactArgs(1),
	}
	paths := addFilesFlag(cmd)
	learn := cmd.Flags().String("learn", "", "a `FILE` of labelled requests to learn from, in addition to the playbooks' descriptions and examples")
	choice := cmd.Flags().String("choice", "", "rank the methods of this task under choose: clm, given as `PLAYBOOK/TASK`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs := append([]string{*learn, args[0]}, *paths...)
		if i := slices.Index(inputs, "-"); i >= 0 && slices.Contains(inputs[i+1:], "-") {
			return usagef("only one of the files can be standard input")
		}
		station, err := paths.station(cmd.InOrStdin())
		if err != nil {
			return err
		}
		if len(station.Plan.Playbooks) == 0 {
			return errors.New("the station has no playbook to rank")
		}
		target, err := learning.FindTarget(station.Plan, *choice)
		if err != nil {
			return err
		}
		var training []labels.Row
		if cmd.Flags().Changed("learn") {
			if training, err = readRankFile(cmd, *learn, target, true); err != nil {
				return err
			}
		}
		requests, err := readRankFile(cmd, args[0], target, false)
		if err != nil {
			return err
		}
		answers, err := rankRequests(cmd.Context(), station, target.Candidates, training, requests)
		if err != nil {
			return err
		}
		if err := writeRankAnswers(cmd.OutOrStdout(), *choice != "", answers); err != nil {
			return err
		}
		_, err = io.WriteString(cmd.ErrOrStderr(), rankMetrics(target.Noun(), requests, answers))
		return err
	}
	return cmd
}

// readRankFile reads a file of requests. It refuses an unknown label, which would otherwise be counted as a
// mistake by the model.
func readRankFile(cmd *cobra.Command, path string, target *learning.Target, needsLabels bool) ([]labels.Row, error) {
	rows, err := readLabels(cmd, path, labels.DefaultFields)
	if err != nil {
		return nil, err
	}
	var errs labels.LineErrors
	for _, row := range rows {
		if err := target.CheckRowLabel(row, needsLabels); err != nil {
			errs.Add(row.Line, "%v", err)
		}
	}
	if err := errs.Err(); err != nil {
		return nil, fmt.Errorf("reading %s:\n%w", path, err)
	}
	return rows, nil
}

// rankAnswer is one line of output.
type rankAnswer struct {
	// Best is nil if the text has nothing in common with any candidate.
	Best  *string          `json:"playbook"`
	Score float64          `json:"score"`
	Band  calibration.Mode `json:"band"`
}

// methodAnswer is a rankAnswer under --choice.
type methodAnswer struct {
	Best  *string          `json:"method"`
	Score float64          `json:"score"`
	Band  calibration.Mode `json:"band"`
}

func rankRequests(ctx context.Context, station *manifest.Station, candidates []similarity.Candidate, training, requests []labels.Row) ([]rankAnswer, error) {
	examples := make([]ranker.Example, len(training))
	for i, row := range training {
		examples[i] = ranker.Example{Text: row.Text, Label: row.Label}
	}
	vectors, err := rankEmbeddings(ctx, station, candidates, examples, requests)
	if err != nil {
		return nil, err
	}
	model, err := ranker.Train(ctx, candidates, examples, vectors)
	if err != nil {
		return nil, err
	}
	names, answers := model.Names(), make([]rankAnswer, len(requests))
	for i, row := range requests {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answers[i].Band = calibration.Observe
		if strings.TrimSpace(row.Text) == "" {
			continue
		}
		scores, err := model.Score(ranker.Query{Text: row.Text, Embedding: vectors[row.Text]}, names)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		probabilities := ranker.Probabilities(scores)
		if best, band := activation.Best(probabilities, station.Plan.Spec.Guidance); probabilities[best] > 0 {
			answers[i] = rankAnswer{new(scores[best].Name), math.Round(probabilities[best]*1000) / 1000, band}
		}
	}
	return answers, nil
}

// rankEmbeddings fetches vectors from the station's embeddings server, if it has one, as its gateway would.
func rankEmbeddings(ctx context.Context, station *manifest.Station, candidates []similarity.Candidate, examples []ranker.Example,
	requests []labels.Row,
) (ranker.Embeddings, error) {
	server := station.Plan.Spec.Ranker.Embeddings
	if server == nil {
		return nil, nil
	}
	client := embeddings.New(*server, func() (string, error) {
		if server.SecretKeyRef == nil {
			return "", nil
		}
		token, err := secretsOf(station.Secrets)(*server.SecretKeyRef)
		return strings.TrimSpace(token), err
	})
	texts := ranker.Texts(candidates, examples)
	for _, row := range requests {
		if strings.TrimSpace(row.Text) != "" { // Servers refuse an empty text.
			texts = append(texts, row.Text)
		}
	}
	vectors := ranker.Embeddings{}
	return vectors, client.Fill(ctx, vectors, texts)
}

func writeRankAnswers(out io.Writer, ofMethods bool, answers []rankAnswer) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	for _, answer := range answers {
		var line any = answer
		if ofMethods {
			line = methodAnswer(answer)
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// A ratio counts how often a condition holds among the cases where it applies.
type ratio struct{ yes, of int }

func (s *ratio) count(applies, holds bool) {
	if applies {
		s.of++
		if holds {
			s.yes++
		}
	}
}

func (s *ratio) percent() string {
	if s.of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(s.yes)/float64(s.of))
}

// rankMetrics reports the quality of the answers to the labelled requests. It returns "" if there are none.
func rankMetrics(noun string, requests []labels.Row, answers []rankAnswer) string {
	const bins = 10
	var accuracy, precision, coverage, unrelated ratio
	var excess [bins]float64 // for each bin of scores: the expected minus the actual number of right answers
	for i, row := range requests {
		if !row.Labelled {
			continue
		}
		answer := answers[i]
		related, opened := row.Label != "", answer.Band == calibration.Enforce
		right := answer.Best != nil && *answer.Best == row.Label
		accuracy.count(related, right)
		precision.count(opened, right)
		coverage.count(related, opened)
		unrelated.count(!related, opened)
		bin := min(int(answer.Score*bins), bins-1)
		excess[bin] += answer.Score
		if right {
			excess[bin]--
		}
	}
	labelled := accuracy.of + unrelated.of
	if labelled == 0 {
		return ""
	}
	var out strings.Builder
	line := func(name string, s ratio, meaning string) {
		fmt.Fprintf(&out, "%-17s %6s  %d of %d %s\n", name, s.percent(), s.yes, s.of, meaning)
	}
	line("accuracy", accuracy, "requests for a "+noun+" rank it first")
	line("precision", precision, "requests in the enforce band are right")
	line("coverage", coverage, "requests for a "+noun+" reach the enforce band")
	line("unrelated", unrelated, "requests for none reach the enforce band")
	gap := 0.0
	for _, e := range excess {
		gap += math.Abs(e) / float64(labelled)
	}
	fmt.Fprintf(&out, "%-17s %5.1f%%  the mean gap between a score and how often such a score is right\n", "calibration error", 100*gap)
	return out.String()
}
