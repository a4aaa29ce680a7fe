package openapi_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

func TestSchema(t *testing.T) {
	o := operation(t, `"/trees/{id}":
    parameters: [{name: depth, in: query, required: true}]
    put:
      operationId: it
      parameters:
        - {name: depth, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9007199254740993}}
        - {name: X-Api-Key, in: header, required: true}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Tree"}}}}
components:
  schemas:
    Tree:
      type: object
      required: [id, name]
      properties:
        id: {type: string, readOnly: true}
        name: {type: string, pattern: "^(?!x)", required: true, maxLength: "1", minLength: n/a}
        file: {type: file, enum: none, uniqueItems: "yes"}
        leaf: {type: string, enum: [yes, no], nullable: true}
        parent: {nullable: true, allOf: [{$ref: "#/components/schemas/Tree"}]}
        owner: {$ref: "people.yaml#/Person"}
        loop: {$ref: "#/components/schemas/Tree/properties/loop"}`)
	schema, err := inputschema.CompileServed(o.Schema())
	if err != nil {
		t.Fatal(err)
	}
	for args, valid := range map[string]bool{
		`{"path": {"id": "a"}}`:                       true,
		`{"path": {"id": 1}, "body": {"name": "ab"}}`: false,
		`{}`: false,
		`{"path": {"id": 1}, "query": {"depth": 9007199254740993}}`:                                    true,
		`{"path": {"id": 1}, "query": {"depth": 9007199254740994}}`:                                    false,
		`{"path": {"id": 1}, "query": {"depth": 0}}`:                                                   false,
		`{"path": {"id": 1}, "header": {"X-Api-Key": "mine"}}`:                                         false,
		`{"path": {"id": 1}, "body": {"name": "a", "leaf": null, "parent": null, "owner": 1}}`:         true,
		`{"path": {"id": 1}, "body": {"name": "a", "loop": 1, "parent": {"name": "b", "leaf": "no"}}}`: true,
		`{"path": {"id": 1}, "body": {"name": "a", "parent": {"leaf": "no"}}}`:                         false,
	} {
		value, _ := exactjson.Decode([]byte(args))
		if _, err := schema.Prepare(value.(map[string]any)); (err == nil) != valid {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func TestNamesAndErrors(t *testing.T) {
	parsed, err := openapi.Parse(document(`/a: {get: {}, trace: {}, post: {operationId: twin}, put: {operationId: twin}}
  /b: {get: {operationId: outside, parameters: [{$ref: "parameters.yaml#/id"}]}}`), openapi.Reserved{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, o := range parsed.Operations {
		if got = append(got, o.Name); (o.Err != nil) != (o.Name == "outside") {
			t.Errorf("%s: %v", o.Name, o.Err)
		}
	}
	if got := strings.Join(got, ", "); got != "GET /a, POST /a, PUT /a, outside" {
		t.Errorf("got %s", got)
	}
}

func TestInvalidDocuments(t *testing.T) {
	for content, want := range map[string]string{
		`{"swagger": "2.0"}`:          "Swagger 2",
		"<html></html>":               "not an OpenAPI 3 document",
		"":                            "is empty",
		"openapi: 3.1.0":              "no operation",
		"openapi: 3.1.0\npaths: [a\n": "not valid YAML",
	} {
		if _, err := openapi.Parse([]byte(content), openapi.Reserved{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
