package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options say what to read.
type Options struct {
	// Messages is the field that holds a conversation's messages. A dotted path may reach a nested field. If it is
	// empty, the messages are in "messages", or in "input" and "output".
	Messages string
	// Definitions also reads the definitions of the tools.
	Definitions bool
}

// BadConversation is the error for one conversation that cannot be read. Those after it are still read.
type BadConversation struct {
	Place string
	// ID is the conversation's own id. If that is not known, it is the same as Place.
	ID  string
	Err error
}

func (b *BadConversation) Error() string {
	if b.ID == "" || b.ID == b.Place {
		return fmt.Sprintf("%s: %v", b.Place, b.Err)
	}
	return fmt.Sprintf("%s: conversation %q: %v", b.Place, b.ID, b.Err)
}

func (b *BadConversation) Unwrap() error { return b.Err }

var errLoneMessage = errors.New("this is one message, not a conversation: put each conversation's messages in an array, " +
	"as jq -s does for a file that holds one conversation")

// Read yields the conversations of a file, and holds only one of them in memory at a time. The name is used in their
// places. Reading goes on after a *BadConversation, and any other error ends the sequence.
func Read(name string, from io.Reader, options Options) iter.Seq2[*Conversation, error] {
	return func(yield func(*Conversation, error) bool) {
		file := splitter{name: name, options: options, text: newWindow(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))}
		parser := parser{options: options}
		var afterLoneMessage bool
		for {
			root, place, err := file.next()
			if failure := file.text.failure(); failure != nil && err != nil {
				yield(nil, fmt.Errorf("%s: %w", name, failure))
				return
			}
			if errors.Is(err, io.EOF) {
				return
			}
			var conversation *Conversation
			id := place
			if err == nil {
				id = cmp.Or(conversationID(root), place)
				conversation, err = parser.conversation(root)
			}
			repeated := afterLoneMessage
			if afterLoneMessage = errors.Is(err, errLoneMessage); afterLoneMessage && repeated {
				continue // A file with one message on each line has one fault, however long it is.
			}
			if err != nil {
				err = &BadConversation{Place: place, ID: id, Err: err}
			} else {
				conversation.ID, conversation.Place = id, place
			}
			if !yield(conversation, err) {
				return
			}
		}
	}
}
