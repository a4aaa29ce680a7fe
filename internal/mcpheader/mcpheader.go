// Package mcpheader handles the HTTP headers that repeat parts of a request's body, from MCP 2026-07-28 on.
package mcpheader

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/internal/exactjson"
)

// The names of the standard headers.
const (
	Method  = "Mcp-Method"
	Name    = "Mcp-Name"
	Session = "Mcp-Session-Id"
	Version = "Mcp-Protocol-Version"
)

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// Encode returns text as a header's value, in base64 if a header cannot carry it unchanged.
func Encode(text string) string {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if text == "" || text != strings.TrimSpace(text) || strings.HasPrefix(text, encodedPrefix) || strings.ContainsFunc(text, unprintable) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
	}
	return text
}

// Decode reverses Encode. It reports false if the value claims to be base64 and is not.
func Decode(value string) (text string, ok bool) {
	encoded, hasPrefix := strings.CutPrefix(value, encodedPrefix)
	encoded, hasSuffix := strings.CutSuffix(encoded, encodedSuffix)
	if !hasPrefix || !hasSuffix {
		return value, true
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err == nil
}

// Params lists the arguments that a tool's input schema marks with x-mcp-header.
type Params []param

type param struct {
	header string
	path   []string
}

// ParamsOf returns the marked arguments of a decoded schema.
func ParamsOf(schema map[string]any) Params { return Params(nil).add(schema, nil) }

func (p Params) add(schema map[string]any, path []string) Params {
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		property, _ := property.(map[string]any)
		if header, _ := property["x-mcp-header"].(string); httpguts.ValidHeaderFieldName(header) {
			p = append(p, param{"Mcp-Param-" + header, append(slices.Clip(path), name)})
		}
		if property["properties"] != nil {
			p = p.add(property, append(slices.Clip(path), name))
		}
	}
	return p
}

// Mirror sets the headers that repeat a call's marked arguments.
func (p Params) Mirror(header http.Header, arguments json.RawMessage) {
	if len(p) == 0 {
		return
	}
	decoded, _ := exactjson.Decode(arguments) // Arguments that are not JSON have no value to repeat.
	for _, param := range p {
		if value := param.valueIn(decoded); value != nil {
			header.Set(param.header, Encode(textOf(value)))
		}
	}
}

// Check returns an error unless the headers agree with a call's marked arguments.
func (p Params) Check(header http.Header, arguments json.RawMessage) error {
	if len(p) == 0 {
		return nil
	}
	decoded, _ := exactjson.Decode(arguments)
	for _, param := range p {
		value, sent := param.valueIn(decoded), header.Values(param.header)
		switch name := strings.Join(param.path, "."); {
		case len(sent) == 0 && (value == nil || value == ""): // Some hosts and proxies leave out an empty header.
		case len(sent) == 0:
			return fmt.Errorf("the request lacks the header %s, which must repeat the argument %s", param.header, name)
		case len(sent) > 1 || !agrees(sent[0], value):
			return fmt.Errorf("the header %s does not match the argument %s", param.header, name)
		}
	}
	return nil
}

func agrees(sent string, value any) bool {
	text, ok := Decode(sent)
	if _, isNumber := value.(json.Number); isNumber {
		text = textOf(json.Number(text))
	}
	return ok && value != nil && text == textOf(value)
}

// valueIn returns the argument's value, or nil if it is absent or is not one that a header can repeat.
func (p param) valueIn(value any) any {
	for _, name := range p.path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	switch value.(type) {
	case string, bool, json.Number:
		return value
	default:
		return nil
	}
}

// textOf writes an integer in plain digits, even if its JSON is 42.0 or 1e3.
func textOf(value any) string {
	number, isNumber := value.(json.Number)
	if !isNumber {
		return exactjson.Text(value)
	}
	if parsed, err := number.Float64(); err == nil && parsed == math.Trunc(parsed) && math.Abs(parsed) < 1<<53 {
		return strconv.FormatInt(int64(parsed), 10)
	}
	return number.String()
}
