package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// maxBadListed limits how many unreadable conversations are listed. All of them are counted.
const maxBadListed = 100

// sources are the past conversations that replay and suggest read: files of transcripts, or a station's recordings.
type sources struct {
	files    []string
	messages string
	admin    *adminClient
	since    time.Duration
	// start is fixed at the first reading, so that a second one begins at the same time.
	start time.Time

	caller, now    string
	groups, claims []string

	// unreadable counts the conversations that the last reading had to leave out, and bad lists the first of them.
	unreadable int
	bad        []*transcript.BadConversation
}

func addSourceFlags(cmd *cobra.Command) *sources {
	s, flags := &sources{admin: addAdminFlags(cmd)}, cmd.Flags()
	flags.DurationVar(&s.since, "since", 7*24*time.Hour, "how far back to read a station's recordings")
	flags.StringVar(&s.messages, "messages", "", "the field of a transcript that holds its messages, if that is not messages")
	flags.StringVar(&s.caller, "caller", "", "who made the calls of the transcripts: the name of one of the station's tokens, or an id")
	flags.StringArrayVar(&s.groups, "group", nil, "a group of that caller; may be repeated")
	flags.StringArrayVar(&s.claims, "claim", nil, "a claim of that caller, as name=value, where the value is JSON or text; may be repeated")
	flags.StringVar(&s.now, "now", "", "the time of the transcripts that have none, such as 2026-03-01T09:00:00Z")
	return s
}

// using wraps a command's work. It takes the arguments as files of transcripts, or else connects to the station.
func (s *sources) using(work func(cmd *cobra.Command) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s.files = args
		addBallast()
		isRecording := cmd.Flags().Changed("station") || cmd.Flags().Changed("url")
		switch {
		case isRecording && len(args) > 0:
			return usagef("give either files of transcripts or a station, not both")
		case isRecording && slices.ContainsFunc([]string{"messages", "caller", "group", "claim", "now"}, cmd.Flags().Changed):
			return usagef("--messages, --caller, --group, --claim and --now are for transcripts: a recording has its own callers and times")
		case isRecording && s.since <= 0:
			return usagef("--since must be positive, such as 168h")
		case isRecording:
			s.start = time.Now().Add(-s.since)
			return s.admin.connected(func(cmd *cobra.Command, _ []string) error { return work(cmd) })(cmd, args)
		case len(args) == 0:
			return usagef("name files of transcripts, or a station that records with --station or --url")
		case cmd.Flags().Changed("since"):
			return usagef("--since is for a station's recordings, and transcripts are read whole")
		}
		return work(cmd)
	}
}

// options returns what a replay under this plan must be told about the transcripts.
func (s *sources) options(p *plan.Plan) (options replay.Options, err error) {
	if s.now != "" {
		if options.Now, err = time.Parse(time.RFC3339, s.now); err != nil {
			return options, usagef("--now takes a time with its zone, such as 2026-03-01T09:00:00Z")
		}
	}
	options.Caller, err = s.callerOf(&p.Spec.Auth)
	return options, err
}

// callerOf returns nil if no caller is named, and the station admits more than one.
func (s *sources) callerOf(auth *v1alpha1.Auth) (*protocol.Caller, error) {
	caller := &protocol.Caller{ID: s.caller, Groups: s.groups, Claims: map[string]any{}}
	switch {
	case s.caller != "":
	case len(s.groups)+len(s.claims) > 0:
		return nil, usagef("--group and --claim need a --caller")
	case auth.OIDC != nil || auth.ServiceAccounts != nil || auth.Anonymous || len(auth.Tokens) != 1:
		return nil, nil
	default:
		caller.ID = auth.Tokens[0].Name
	}
	if i := slices.IndexFunc(auth.Tokens, func(token v1alpha1.Token) bool { return token.Name == caller.ID }); i >= 0 {
		caller.Groups = slices.Concat(auth.Tokens[i].Groups, caller.Groups)
	}
	for _, claim := range s.claims {
		name, value, found := strings.Cut(claim, "=")
		if !found {
			return nil, usagef("--claim takes name=value")
		}
		caller.Claims[name] = toolcall.Parse(value)
	}
	return caller, nil
}

// feed passes every conversation to the sink. Reading and judging run side by side. It can be called again, unless a
// file is a pipe. label describes the work in the progress bar.
func (s *sources) feed(cmd *cobra.Command, label string, sink replay.Sink) error {
	if len(s.files) > 0 {
		return pipe(cmd.Context(), s.transcripts(cmd, label), sink.Transcript)
	}
	return pipe(cmd.Context(), s.events(cmd, label), sink.Event)
}

// readAhead is small, because one conversation can have megabytes.
const readAhead = 16

func pipe[T any](ctx context.Context, items iter.Seq2[T, error], consume func(T)) (err error) {
	queue := make(chan T, readAhead)
	go func() {
		defer close(queue)
		for item, failure := range items {
			if err = cmp.Or(failure, ctx.Err()); err != nil {
				return
			}
			queue <- item
		}
	}()
	for item := range queue {
		consume(item)
	}
	return err
}

func (s *sources) transcripts(cmd *cobra.Command, label string) iter.Seq2[*transcript.Conversation, error] {
	return func(yield func(*transcript.Conversation, error) bool) {
		size, isKnown := sizeOfTranscripts(s.files)
		if !isKnown {
			size = -1
		}
		bar, read := newProgressBar(cmd.ErrOrStderr(), label, size), 0
		defer bar.Close()
		s.unreadable, s.bad = 0, nil
		onRead := func(bytes int) { _ = bar.Add(bytes) } // A file that grows only overflows the bar.
		for conversation, err := range readTranscripts(s.files, cmd.InOrStdin(), transcript.Options{Messages: s.messages}, onRead) {
			if bad, isBad := errors.AsType[*transcript.BadConversation](err); isBad {
				if s.unreadable++; len(s.bad) < maxBadListed {
					s.bad = append(s.bad, bad)
				}
			} else if read++; !yield(conversation, err) {
				return
			}
		}
		switch {
		case read == 0 && s.unreadable > 0:
			yield(nil, fmt.Errorf("none of the %s can be read. The first is %w", countOf(s.unreadable, "conversation"), s.bad[0]))
		case read == 0:
			yield(nil, errors.New("the files hold no conversation"))
		}
	}
}

// reportUnreadable lists the conversations that were left out.
func (s *sources) reportUnreadable(out io.Writer) {
	for _, bad := range s.bad {
		fmt.Fprintln(out, protocol.EscapeInvisible(bad.Error()))
	}
	if more := s.unreadable - len(s.bad); more > 0 {
		fmt.Fprintf(out, "%d more cannot be read.\n", more)
	}
}

func (s *sources) events(cmd *cobra.Command, label string) iter.Seq2[*recording.Event, error] {
	return func(yield func(*recording.Event, error) bool) {
		body, err := s.admin.send(cmd.Context(), http.MethodGet, "/admin/recordings", url.Values{"since": {s.start.Format(time.RFC3339Nano)}}, nil)
		if err != nil {
			yield(nil, err)
			return
		}
		defer body.Close()
		lines := jsontext.NewDecoder(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		header, err := readRecordingHeader(lines, s.since)
		if err != nil {
			yield(nil, err)
			return
		}
		bar := newProgressBar(cmd.ErrOrStderr(), label, int64(header.Events))
		defer bar.Close()
		for {
			event := &recording.Event{}
			switch err := jsonv2.UnmarshalDecode(lines, event, jsonv1.FormatDurationAsNano(true)); {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(nil, fmt.Errorf("the recordings are incomplete: %w", err))
				return
			case !yield(event, nil):
				return
			}
			_ = bar.Add(1) // An event that was stored late only overflows the bar.
		}
	}
}

func readRecordingHeader(lines *jsontext.Decoder, since time.Duration) (header recording.Header, err error) {
	switch err := jsonv2.UnmarshalDecode(lines, &header); {
	case err != nil || header.Format == 0:
		return header, errors.New("the answer is not a station's recordings")
	case header.Format > recording.Format:
		return header, errors.New("the station runs a later version of Convoy: upgrade this command")
	case header.Events == 0:
		return header, fmt.Errorf("the station has recorded nothing in the last %s: set spec.audit.record to true, or give a longer --since", since)
	}
	return header, nil
}

// newProgressBar returns a bar that is drawn only at a terminal, and cleared when it is closed. total is -1 if it is not known.
func newProgressBar(out io.Writer, label string, total int64) *progressbar.ProgressBar {
	file, isFile := out.(*os.File)
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(out), progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetDescription(label), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
