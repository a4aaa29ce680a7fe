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
