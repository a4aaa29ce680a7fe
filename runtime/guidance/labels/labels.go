// Package labels reads files of past requests, as JSON Lines or as CSV.
package labels

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	strictjson "sigs.k8s.io/json"
)

// maxErrors keeps the report readable when a whole file is wrong.
const maxErrors = 20

// lineEnd matches the line endings of Windows and of Excel's "CSV (Macintosh)" format.
var lineEnd = regexp.MustCompile(`\r\n?`)

// Row is one request.
type Row struct {
	// Line is the number of the line on which the row starts. The first line is 1.
	Line int
	Text string
	// Label is the playbook that was wanted. If Labelled is true, "" means that none was wanted.
	Label    string
	Labelled bool
}

// MarshalJSON encodes the row in the form that Read accepts.
func (r Row) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"text": r.Text}
	if r.Label != "" {
		fields["label"] = r.Label
	} else if r.Labelled {
		fields["label"] = nil
	}
	return json.Marshal(fields)
}

// LineErrors collects the errors in a file, with their line numbers.
type LineErrors struct {
	shown []error
	count int
}

// Add records an error.
func (f *LineErrors) Add(line int, format string, args ...any) {
	if f.count++; f.count <= maxErrors {
		f.shown = append(f.shown, fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...)))
	}
}

// Err returns the errors joined together, or nil if there are none.
func (f *LineErrors) Err() error {
	if f.count > maxErrors {
		return errors.Join(append(f.shown, fmt.Errorf("and %d more", f.count-maxErrors))...)
	}
	return errors.Join(f.shown...)
}

// Fields names the JSON keys or CSV columns that hold the text and the label.
type Fields struct{ Text, Label string }

// DefaultFields are the field names in a file that was written for Convoy.
var DefaultFields = Fields{Text: "text", Label: "label"}

// Read reads a file with DefaultFields.
func Read(file io.Reader) ([]Row, error) { return DefaultFields.Read(file) }

// Read reads a whole file, or returns an error that lists the invalid lines. A file that starts with a brace or
// a bracket is read as JSON Lines, and any other file as CSV with a header.
func (f Fields) Read(file io.Reader) ([]Row, error) {
	content, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	content = lineEnd.ReplaceAll(content, []byte{'\n'})
	var errs LineErrors
	number := 0
	for line := range bytes.Lines(content) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			errs.Add(number, "this is not UTF-8 text: save the file as UTF-8")
			return nil, errs.Err()
		}
	}
	var rows []Row
	switch start := bytes.TrimSpace(content); {
	case len(start) == 0:
	case start[0] == '{' || start[0] == '[':
		rows = f.readJSONLines(content, &errs)
	default:
		rows = f.readCSV(content, &errs)
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return rows, nil
}

func (f Fields) readJSONLines(content []byte, errs *LineErrors) (rows []Row) {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var object map[string]any
		repeated, err := strictjson.UnmarshalStrict(line, &object, strictjson.DisallowDuplicateFields)
		text, hasText := object[f.Text].(string)
		value, labelled := object[f.Label]
		label, named := value.(string)
		switch {
		case err != nil:
			errs.Add(number, "write one JSON object on each line: %v", err)
		case len(repeated) > 0:
			errs.Add(number, "%v", repeated[0])
		case !hasText:
			errs.Add(number, "%q is required and must be a string", f.Text)
		case !named && value != nil:
			errs.Add(number, "%q must be a playbook's name, or null for none", f.Label)
		default:
			rows = append(rows, Row{number, text, strings.TrimSpace(label), labelled})
		}
	}
	return rows
}

// Spreadsheets use a semicolon where the comma is the decimal mark.
const separators = ",;\t"

// maxTitleRows is the number of rows that an export may have above its header, such as a title, filters or
// Excel's sep= line.
const maxTitleRows = 10

// readCSV tries each separator, and takes the first row that has the text column as the header.
func (f Fields) readCSV(content []byte, errs *LineErrors) []Row {
	for _, separator := range separators {
		reader := csv.NewReader(bytes.NewReader(content))
		reader.Comma, reader.FieldsPerRecord = separator, -1
		for range maxTitleRows + 1 {
			header, err := reader.Read()
			text, label := findColumns(header, f.Text), findColumns(header, f.Label)
			if err != nil || len(text) == 0 { // With the wrong separator, the header may not even parse.
				continue
			}
			if len(text) == 1 && len(label) <= 1 {
				return readRecords(reader, len(header), text[0], label, errs)
			}
			line, _ := reader.FieldPos(0)
			errs.Add(line, "the header must have one column named %q, and one named %q", f.Text, f.Label)
			return nil
		}
	}
	errs.Add(1, "this is neither a JSON object nor a CSV header with a column named %q", f.Text)
	return nil
}

func findColumns(header []string, name string) (found []int) {
	for i, value := range header {
		if strings.EqualFold(strings.TrimSpace(value), name) {
			found = append(found, i)
		}
	}
	return found
}

func readRecords(reader *csv.Reader, width, text int, label []int, errs *LineErrors) (rows []Row) {
	isFilled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			errs.Add(malformed.StartLine, "%v", malformed.Err)
			continue
		}
		row := Row{Labelled: len(label) > 0}
		row.Line, _ = reader.FieldPos(0)
		switch {
		case !slices.ContainsFunc(record, isFilled): // Spreadsheets save their empty rows.
		case len(record) != width:
			errs.Add(row.Line, "the row has %d cells but the header has %d: put quotes around any text that contains the separator", len(record), width)
		default:
			if row.Text = record[text]; row.Labelled {
				row.Label = strings.TrimSpace(record[label[0]])
			}
			rows = append(rows, row)
		}
	}
}
