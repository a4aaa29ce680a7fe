// Package labels reads files of past requests, as JSON Lines or as CSV.
package labels

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	strictjson "sigs.k8s.io/json"
)

// maxFaults keeps the report on a file that is wrong throughout short enough to read.
const maxFaults = 20

// lineEnd is Windows's, or that of Excel's CSV for Macintosh.
var lineEnd = regexp.MustCompile(`\r\n?`)

// Row is one request.
type Row struct {
	// Line is where the row starts in its file, from 1.
	Line int
	Text string
	// Label is the playbook that was wanted. If the row is Labelled, "" means none.
	Label    string
	Labelled bool
}

// MarshalJSON writes the row as Read takes it.
func (r Row) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"text": r.Text}
	if r.Label != "" {
		fields["label"] = r.Label
	} else if r.Labelled {
		fields["label"] = nil
	}
	return json.Marshal(fields)
}

// Faults lists what is wrong in a file, by line.
type Faults struct {
	shown []error
	count int
}

// Add notes one more fault.
func (f *Faults) Add(line int, format string, args ...any) {
	if f.count++; f.count <= maxFaults {
		f.shown = append(f.shown, fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...)))
	}
}

// Err is nil if there is no fault.
func (f *Faults) Err() error {
	if f.count > maxFaults {
		return errors.Join(append(f.shown, fmt.Errorf("and %d more", f.count-maxFaults))...)
	}
	return errors.Join(f.shown...)
}

// Fields names the keys of a JSON line, or the columns of a CSV file, that hold a row.
type Fields struct{ Text, Label string }

// Usual are the fields of a file that was made for Convoy.
var Usual = Fields{Text: "text", Label: "label"}

// Read reads a file with the Usual fields.
func Read(file io.Reader) ([]Row, error) { return Usual.Read(file) }

// Read reads a whole file, or says on which lines it is wrong. One that starts with a brace or a
// bracket is JSON Lines, and any other is CSV with a header.
func (f Fields) Read(file io.Reader) ([]Row, error) {
	content, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	content = lineEnd.ReplaceAll(content, []byte{'\n'})
	var faults Faults
	number := 0
	for line := range bytes.Lines(content) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			faults.Add(number, "this is not UTF-8 text: save the file as UTF-8")
			return nil, faults.Err()
		}
	}
	var rows []Row
	switch start := bytes.TrimSpace(content); {
	case len(start) == 0:
	case start[0] == '{' || start[0] == '[':
		rows = f.jsonLines(content, &faults)
	default:
		rows = f.table(content, &faults)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return rows, nil
}

func (f Fields) jsonLines(content []byte, faults *Faults) (rows []Row) {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var object map[string]any
		repeated, err := strictjson.UnmarshalStrict(line, &object, strictjson.DisallowDuplicateFields)
		text, hasText := object[f.Text].(string)
		written, labelled := object[f.Label]
		label, named := written.(string)
		switch {
		case err != nil:
			faults.Add(number, "write one JSON object on each line: %v", err)
		case len(repeated) > 0:
			faults.Add(number, "%v", repeated[0])
		case !hasText:
			faults.Add(number, "%q must be there, and be a string", f.Text)
		case !named && written != nil:
			faults.Add(number, "%q must be a playbook's name, or null for none", f.Label)
		default:
			rows = append(rows, Row{number, text, strings.TrimSpace(label), labelled})
		}
	}
	return rows
}
