package labels

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// Spreadsheets use a semicolon where the comma is the decimal mark.
const separators = ",;\t"

// titleRows is how many rows an export may have above its header: a title, filters, or Excel's sep=.
const titleRows = 10

// table reads CSV, from the first row that has the text's column under some separator.
func (f Fields) table(content []byte, faults *Faults) []Row {
	for _, separator := range separators {
		reader := csv.NewReader(bytes.NewReader(content))
		reader.Comma, reader.FieldsPerRecord = separator, -1
		for range titleRows + 1 {
			header, err := reader.Read()
			text, label := columns(header, f.Text), columns(header, f.Label)
			if err != nil || len(text) == 0 { // Under the wrong separator, a header may not even parse.
				continue
			}
			if len(text) == 1 && len(label) <= 1 {
				return records(reader, len(header), text[0], label, faults)
			}
			line, _ := reader.FieldPos(0)
			faults.Add(line, "the header must have one column named %q, and one named %q", f.Text, f.Label)
			return nil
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
