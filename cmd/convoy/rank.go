package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/embeddings"
	"convoy.dev/convoy/runtime/guidance/labels"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/guidance/ranker"
)

func init() { commands = append(commands, newRankCommand) }

func newRankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank -f FILE... [--learn FILE] FILE",
		Short: "Try a station's model on a file of requests",
		Long: `Rank trains the station's model and prints a JSON line for each request: the best playbook, its score,
and the band that the score falls in, whatever the station's mode and whoever the caller.

Requests are JSON Lines of {"text", "label"}, or CSV with those columns. A label is a playbook's name,
or null (an empty cell) for none. Where the ranked requests have labels, the accuracy, precision,
coverage and calibration error follow on standard error.`,
		Example: "  convoy rank -f config/samples/canteen --learn march.csv april.csv\n" +
			`  echo '{"text": "order lunch for the team"}' | convoy rank -f config/samples/canteen -`,
		Args: cobra.ExactArgs(1),
	}
	paths := addFilesFlag(cmd)
	learn := cmd.Flags().String("learn", "", "a `FILE` of labelled requests to learn from, besides the playbooks' own words")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if readsStdinTwice(append([]string{*learn, args[0]}, *paths...)) {
			return usageError{errors.New("only one of the files can be standard input")}
		}
		station, err := paths.station(cmd)
		if err != nil {
			return err
		}
		if len(station.Plan.Playbooks) == 0 {
			return errors.New("the station has no playbook to rank")
		}
		var lessons []labels.Row
		if cmd.Flags().Changed("learn") {
			if lessons, err = readRankFile(cmd, *learn, station.Plan, true); err != nil {
				return err
			}
		}
		requests, err := readRankFile(cmd, args[0], station.Plan, false)
		if err != nil {
			return err
		}
		answers, err := rankRequests(cmd.Context(), station, lessons, requests)
		if err != nil {
			return err
		}
		if err := writeRankAnswers(cmd.OutOrStdout(), answers); err != nil {
			return err
		}
		_, err = io.WriteString(cmd.ErrOrStderr(), rankFigures(requests, answers))
		return err
	}
	return cmd
}

func readsStdinTwice(paths []string) bool {
	count := 0
	for _, path := range paths {
		if path == "-" {
			count++
		}
	}
	return count > 1
}

// readRankFile refuses an unknown label, which would pass for a mistake of the model's.
func readRankFile(cmd *cobra.Command, path string, p *plan.Plan, needsLabels bool) ([]labels.Row, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	rows, err := labels.Read(in)
	if err != nil {
		return nil, fmt.Errorf("reading %s:\n%w", path, err)
	}
	var faults labels.Faults
	for _, row := range rows {
		switch {
		case needsLabels && !row.Labelled:
			faults.Add(row.Line, "there is no label: give a playbook's name, or for none a null or an empty cell")
		case row.Label != "" && p.PlaybookByName[row.Label] == nil:
			hint := ""
			if closest := spelling.Closest(row.Label, maps.Keys(p.PlaybookByName)); closest != "" {
				hint = fmt.Sprintf(": did you mean %q?", closest)
			}
			faults.Add(row.Line, "the station has no playbook %.100q%s", row.Label, hint)
		}
	}
	if err := faults.Err(); err != nil {
		return nil, fmt.Errorf("reading %s:\n%w", path, err)
	}
	return rows, nil
}

// rankAnswer is one line of output.
type rankAnswer struct {
	// Playbook is nil for a text that has nothing in common with any.
	Playbook *string          `json:"playbook"`
	Score    float64          `json:"score"`
	Band     calibration.Mode `json:"band"`
}

func rankRequests(ctx context.Context, station *manifest.Station, lessons, requests []labels.Row) ([]rankAnswer, error) {
	candidates := learning.Playbooks(station.Plan)
	examples := make([]ranker.Example, len(lessons))
	for i, row := range lessons {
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
		probabilities := make([]float64, len(scores))
		for j, score := range scores {
			probabilities[j] = score.Probability
		}
		if best, band := activation.Best(probabilities, station.Plan.Spec.Guidance); probabilities[best] > 0 {
			answers[i] = rankAnswer{new(scores[best].Name), math.Round(probabilities[best]*1000) / 1000, band}
		}
	}
	return answers, nil
}

// rankEmbeddings asks the station's embeddings server, if it has one, as its gateway would.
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
		token, err := secretsOf(station.Secrets, "")(*server.SecretKeyRef)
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

func writeRankAnswers(out io.Writer, answers []rankAnswer) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	for _, answer := range answers {
		if err := encoder.Encode(answer); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
