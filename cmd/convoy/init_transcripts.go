package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/internal/wildcard"
	"convoy.dev/convoy/runtime/replay/transcript"
	"convoy.dev/convoy/runtime/upstream"
)

const (
	// placeholderURL is under a name that is reserved never to resolve.
	placeholderURL = "http://tool-server.invalid/mcp"
	// maxBadConversationsListed keeps a file that is wrong throughout from hiding the other notes.
	maxBadConversationsListed = 20
)

// initTranscriptFlags are the flags of init that take the tools from chat transcripts.
type initTranscriptFlags struct {
	transcripts   []string
	messages      string
	reads, writes []string
}

func (f *initTranscriptFlags) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.transcripts, "from-transcripts", nil, "a file or folder of chat transcripts, or - for standard input, to use instead of --from; may be repeated")
	flags.StringVar(&f.messages, "messages", "", "the field that holds a conversation's messages, if it is not messages")
	flags.StringArrayVar(&f.reads, "read", nil, "take the transcripts' tools with this name as reads, where * matches any text; may be repeated")
	flags.StringArrayVar(&f.writes, "write", nil, "take the transcripts' tools with this name as writes, even if --read matches; may be repeated")
}

func (f *initTranscriptFlags) checkTranscriptFlags() error {
	if len(f.transcripts) == 0 && (f.messages != "" || len(f.reads)+len(f.writes) > 0) {
		return usagef("--messages, --read and --write are for --from-transcripts")
	}
	return nil
}

// discoverFromTranscripts describes a server by the tools that the transcripts call, without reaching it.
func (o *initOptions) discoverFromTranscripts(cmd *cobra.Command) (server scaffold.Server, notes []string, err error) {
	found, err := o.gatherTools(cmd)
	if err != nil {
		return server, nil, err
	}
	tools, own, uncalled := found.sorted()
	if len(tools) == 0 {
		return server, nil, found.whyEmpty()
	}
	if err := o.markReads(tools); err != nil {
		return server, nil, err
	}
	if tools, err = filterTools(tools, func(tool upstream.Tool) string { return tool.Name }, o.tools); err != nil {
		return server, nil, err
	}
	var reads, writes []string
	for _, tool := range tools {
		if tool.ReadOnly {
			reads = append(reads, tool.Name)
		} else {
			writes = append(writes, tool.Name)
		}
	}
	noteNames := func(heading string, names []string) {
		if len(names) > 0 {
			notes = append(notes, heading+": "+printableNames(names))
		}
	}
	noteNames("Left out, because they are Convoy's own tools", own)
	if len(o.tools) == 0 {
		noteNames("Left out, because they are defined but never called", uncalled)
	}
	noteNames("Taken as reads", reads)
	noteNames("Taken as writes", writes)
	notes = append(notes, "Transcripts do not say which tools only read, so check these guesses, and correct them with --read PATTERN and --write PATTERN.")
	if o.url == "" {
		notes = append(notes, "Transcripts do not say where the tool server is, so url is "+placeholderURL+": change it, or give --url, before you run the station.")
	}
	return scaffold.Server{URL: cmp.Or(o.url, placeholderURL), Tools: tools}, notes, nil
}

// printableNames lists names, and quotes those with spaces or control characters, which a model may have made up.
func printableNames(names []string) string {
	shown := slices.Clone(names)
	for i, name := range names {
		if quoted := strconv.Quote(name); strings.Contains(name, " ") || quoted != `"`+name+`"` {
			shown[i] = quoted
		}
	}
	return strings.Join(shown, ", ")
}

// loggedTools is what transcripts show of their tools.
type loggedTools struct {
	called map[string]bool
	// descriptions has an entry for each tool that is defined.
	descriptions       map[string]string
	conversations, bad int
}

// gatherTools reads the transcripts, and reports their bad conversations as it meets them.
func (f *initTranscriptFlags) gatherTools(cmd *cobra.Command) (*loggedTools, error) {
	found := &loggedTools{called: map[string]bool{}, descriptions: map[string]string{}}
	for conversation, err := range readTranscripts(f.transcripts, cmd.InOrStdin(), transcript.Options{Messages: f.messages, Definitions: true}, nil) {
		switch {
		case cmd.Context().Err() != nil:
			return nil, cmd.Context().Err()
		case err == nil:
			found.add(conversation)
		case !isBadConversation(err):
			return nil, err
		default:
			if found.bad++; found.bad <= maxBadConversationsListed {
				fmt.Fprintln(cmd.ErrOrStderr(), err)
			}
		}
	}
	if found.bad > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Conversations that could not be read, and are left out: %d of %d.\n", found.bad, found.bad+found.conversations)
	}
	return found, nil
}

func (l *loggedTools) add(conversation *transcript.Conversation) {
	l.conversations++
	for _, call := range conversation.Calls {
		l.called[call.Tool] = true
	}
	for _, definition := range conversation.Definitions {
		l.descriptions[definition.Name] = cmp.Or(definition.Description, l.descriptions[definition.Name])
	}
}

// sorted returns the tools that a station needs, and the names of those that it does not.
func (l *loggedTools) sorted() (tools []upstream.Tool, own, uncalled []string) {
	for _, name := range slices.Sorted(maps.Keys(l.called)) {
		if slices.Contains(plan.OwnTools, name) {
			own = append(own, name)
		} else {
			tools = append(tools, upstream.Tool{Name: name, Description: l.descriptions[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.descriptions)) {
		if !l.called[name] && !slices.Contains(plan.OwnTools, name) {
			uncalled = append(uncalled, name)
		}
	}
	return tools, own, uncalled
}

func (l *loggedTools) whyEmpty() error {
	switch {
	case l.conversations == 0:
		return errors.New("the transcripts have no conversation that can be read")
	case len(l.called) > 0:
		return errors.New("the transcripts call only Convoy's own tools, so there is no skill to write")
	}
	return errors.New("the transcripts have no tool calls, so there is no skill to write")
}

// markReads guesses which tools only read, and applies --read and --write.
func (f *initTranscriptFlags) markReads(tools []upstream.Tool) error {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i], tools[i].ReadOnly = tool.Name, scaffold.LooksLikeRead(tool.Name)
	}
	correct := func(flag string, patterns []string, readOnly bool) error {
		for _, pattern := range patterns {
			var matched bool
			for i, name := range names {
				if wildcard.Match(pattern, name) {
					tools[i].ReadOnly, matched = readOnly, true
				}
			}
			if !matched {
				return fmt.Errorf("no tool matches %s %q: %s", flag, pattern, nameHint(pattern, names))
			}
		}
		return nil
	}
	return errors.Join(correct("--read", f.reads, true), correct("--write", f.writes, false))
}
