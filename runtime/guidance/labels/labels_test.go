package labels

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestReadAcceptsCommonExportFormats(t *testing.T) {
	const table = "text,label\n\"café, \"\"noir\"\"\",order\nhello,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll("text\tlabel\n\"café, \"\"noir\"\"\"\torder\nhello\t\n", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	const lines = `{"text": "café, \"noir\"", "label": "order", "id": 7}` + "\n" + `{"label": null, "text": "hello"}`
	for name, content := range map[string]string{
		"JSON Lines":                  lines,
		"JSON Lines, BOM, CRLF, gaps": "\ufeff\r\n" + strings.ReplaceAll(lines, "\n", "\r\n\r\n") + "\r\n",
		"CSV":                         table,
		"CSV, BOM, CRLF, empty rows":  "\ufeff" + strings.ReplaceAll(table+",\n\n", "\n", "\r\n"),
		"CSV, CR alone":               strings.ReplaceAll(table, "\n", "\r"),
		"semicolons and more columns": "sep=;\nId;Label ;TEXT\n1; order;\"café, \"\"noir\"\"\"\n2;;hello",
		"a title above the header":    "Tickets \"closed\"\nExported,today\n\n" + table,
		"Excel's Unicode text":        utf16,
	} {
		rows, err := Read(strings.NewReader(content))
		for i := range rows {
			rows[i].Line = 0
		}
		if want := []Row{{0, `café, "noir"`, "order", true}, {0, "hello", "", true}}; err != nil || !reflect.DeepEqual(rows, want) {
			t.Errorf("%s: got %v, %v", name, rows, err)
		}
	}
}

func TestRowsHaveLineNumbers(t *testing.T) {
	rows, err := Fields{"Subject", "Category"}.Read(strings.NewReader("Subject,Notes\n\"two\nlines\",x\n\nlast,y\n"))
	if want := []Row{{Line: 2, Text: "two\nlines"}, {Line: 5, Text: "last"}}; err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestErrorsHaveLineNumbers(t *testing.T) {
	for content, want := range map[string]string{
		"{\"text\": \"a\"}\n{\"text\": ":        "line 2: write one JSON object on each line",
		`[{"text": "a"}]`:                       "line 1: write one JSON object on each line",
		`{"text": "a", "text": "b"}`:            `line 1: duplicate field "text"`,
		`{"request": "a"}`:                      `line 1: "text" is required`,
		`{"text": "a", "label": 3}`:             `line 1: "label" must be a playbook's name`,
		"text,label\nok,a\ncaf\xe9,a\n":         "line 3: this is not UTF-8",
		"subject,category\nx,y\n":               `line 1: this is neither a JSON object nor a CSV header with a column named "text"`,
		"text,label,Label\nx,y,z\n":             "line 1: the header must have one column",
		"text,label\none, two,a\n":              "line 2: the row has 3 cells but the header has 2",
		"text,label\nok,a\n\"open,a\nnext,b\n":  "line 3: extraneous or missing",
		strings.Repeat("{\"text\": 1}\n", 1000): "and 980 more",
	} {
		if rows, err := Read(strings.NewReader(content)); rows != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, %v, want %q", content, rows, err, want)
		}
	}
}

// FuzzRead checks that every row that is read survives a round trip through JSON Lines.
func FuzzRead(f *testing.F) {
	f.Add([]byte("text;label\r\n\"a\r\nb\";x\r\n"))
	f.Add([]byte(`{"text": "é", "label": null}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		rows, _ := Read(bytes.NewReader(content))
		for _, row := range rows {
			line, err := json.Marshal(row)
			if err != nil {
				t.Fatal(err)
			}
			again, err := Read(bytes.NewReader(line))
			if row.Line = 1; err != nil || len(again) != 1 || again[0] != row {
				t.Fatalf("%v came back as %v, %v", row, again, err)
			}
		}
	})
}
