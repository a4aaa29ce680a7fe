package labels

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Spreadsheets use a semicolon where the comma is the decimal mark.
const separators = ",;\t"

// separatorHint is the line that some exports put first, for Excel.
var separatorHint = regexp.MustCompile(`^"?sep=.?"?[ \t]*`)

// table reads CSV, with the separator under which the header has the text's column.
func (f Fields) table(content []byte, faults *Faults) []Row {
	content = separatorHint.ReplaceAll(content, nil)
	for _, separator := range separators {
		reader := csv.NewReader(bytes.NewReader(content))
		reader.Comma, reader.FieldsPerRecord = separator, -1
		header, _ := reader.Read() // Under the wrong separator, a header may not even parse.
		text, label := columns(header, f.Text), columns(header, f.Label)
		switch {
		case len(text) > 1 || len(label) > 1:
			faults.Add(1, "the header must have one column named %q, and one named %q", f.Text, f.Label)
			return nil
		case len(text) == 1:
			return records(reader, len(header), text[0], label, faults)
		}
	}
	faults.Add(1, "this is neither a JSON object nor a CSV header with a column named %q", f.Text)
	return nil
}

func columns(header []string, name string) (found []int) {
	for i, written := range header {
		if strings.EqualFold(strings.TrimSpace(written), name) {
			found = append(found, i)
		}
	}
	return found
}

func records(reader *csv.Reader, width, text int, label []int, faults *Faults) (rows []Row) {
	isFilled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			faults.Add(malformed.StartLine, "%v", malformed.Err)
			continue
		}
		row := Row{Labelled: len(label) > 0}
		row.Line, _ = reader.FieldPos(0)
		switch {
		case !slices.ContainsFunc(record, isFilled): // Spreadsheets save their empty rows.
		case len(record) != width:
			faults.Add(row.Line, "the row has %d cells and the header %d: put quotes around a text that holds the separator", len(record), width)
		default:
			if row.Text = record[text]; row.Labelled {
				row.Label = strings.TrimSpace(record[label[0]])
			}
			rows = append(rows, row)
		}
	}
}
