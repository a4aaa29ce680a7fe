// Package openapi turns the operations of an OpenAPI 3 document into tools, and a tool's arguments into an HTTP
// request. It does no I/O, so it does not follow a $ref to another document.
//
// The document is kept as plain data, and kin-openapi parses one part at a time. The kin-openapi loader would
// round the numbers in schemas, and would reject all operations because of an error in one.
package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/yamldoc"
)

// MaxBytes is the maximum size of a document.
const MaxBytes = 32 << 20

// maxHops limits a chain of $refs, which may be circular.
const maxHops = 32

type object = map[string]any

// Document is a parsed document. It is safe for concurrent use.
type Document struct {
	// Operations are in the order of their paths.
	Operations []*Operation
	// Servers lists the document's base URLs, which may be relative.
	Servers []string

	root     object
	reserved Reserved
}

// Reserved names the headers and the query parameters that no argument may set.
type Reserved struct{ Headers, Query []string }

// Parse reads a document in JSON or YAML.
func Parse(content []byte, reserved Reserved) (*Document, error) {
	root, err := decode(content)
	if err != nil {
		return nil, err
	}
	switch {
	case root["swagger"] != nil:
		return nil, errors.New("this is Swagger 2: convert it to OpenAPI 3")
	case !strings.HasPrefix(exactjson.Text(root["openapi"]), "3."):
		return nil, errors.New("this is not an OpenAPI 3 document: it has no field openapi: 3.x")
	}
	reserved.Headers = slices.Concat(transportHeaders, reserved.Headers)
	d := &Document{root: root, Servers: servers(root), reserved: reserved}
	paths := field(root, "paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := d.resolve(paths[path])
		if err != nil {
			return nil, fmt.Errorf("the path %q: %w", path, err)
		}
		for _, method := range methods {
			if written := field(item, strings.ToLower(method)); written != nil {
				d.Operations = append(d.Operations, d.operation(method, path, item, written))
			}
		}
	}
	if len(d.Operations) == 0 {
		return nil, errors.New("the document has no operation")
	}
	d.nameOperations()
	return d, nil
}

func decode(content []byte) (object, error) {
	if !json.Valid(content) {
		values, err := yamldoc.Parse(content)
		if err != nil {
			return nil, err
		}
		if len(values) == 0 {
			return nil, errors.New("the document is empty")
		}
		if len(values) > 1 {
			return nil, fmt.Errorf("there are %d YAML documents, but only one is allowed", len(values))
		}
		content = values[0].JSON()
	}
	value, err := exactjson.Decode(content)
	root, _ := value.(object)
	return root, err
}

// nameOperations names an operation by its method and path if its operationId is missing or not unique. A shared
// operationId could later refer to a different operation.
func (d *Document) nameOperations() {
	uses := map[string]int{}
	for _, o := range d.Operations {
		uses[o.Name]++
	}
	for _, o := range d.Operations {
		if o.Name == "" || uses[o.Name] > 1 {
			o.Name = o.Method + " " + o.Path
		}
	}
}

// resolve returns the object that a value is, or that its $ref refers to.
func (d *Document) resolve(value any) (object, error) {
	for range maxHops {
		found, _ := value.(object)
		ref, refers := found["$ref"].(string)
		if !refers {
			return found, nil
		}
		var err error
		if value, err = d.resolvePointer(ref); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("a $ref refers to itself")
}

func (d *Document) resolvePointer(ref string) (any, error) {
	if !strings.HasPrefix(ref, "#/") {
		return nil, errors.New("a $ref refers to another document, and those are never fetched: bundle the files into one")
	}
	value := inputschema.Resolve(d.root, ref)
	if value == nil {
		return nil, fmt.Errorf("the $ref %q refers to something that does not exist", ref)
	}
	return value, nil
}

// convert reads a part of the document into one of kin-openapi's types.
func convert(value, target any) error { return json.Unmarshal(exactjson.Encode(value), target) }

func field(from object, key string) object {
	found, _ := from[key].(object)
	return found
}

func list(from object, key string) []any {
	found, _ := from[key].([]any)
	return found
}

func text(from object, key string) string {
	found, _ := from[key].(string)
	return found
}

func pick(from object, keys ...string) object {
	kept := object{}
	for _, key := range keys {
		if value, found := from[key]; found {
			kept[key] = value
		}
	}
	return kept
}
