package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"pgregory.net/rapid"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

func document(paths string) []byte {
	return []byte("openapi: 3.0.3\ninfo: {title: t, version: '1'}\npaths:\n  " + paths)
}

// operation returns the operation whose operationId is "it".
func operation(t *testing.T, paths string) *openapi.Operation {
	t.Helper()
	parsed, err := openapi.Parse(document(paths), openapi.Reserved{Headers: []string{"X-Api-Key"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range parsed.Operations {
		if o.Name == "it" {
			return o
		}
	}
	t.Fatal("no operation is named it")
	return nil
}

func withParameter(template, parameter string) string {
	return fmt.Sprintf(`"%s": {get: {operationId: it, parameters: [%s]}}`, template, parameter)
}

func withBody(mediaType, media string) string {
	return fmt.Sprintf(`/a: {post: {operationId: it, requestBody: {required: true, content: {"%s": %s}}}}`, mediaType, media)
}

const (
	aList    = `["a b","c"]`
	anObject = `{"x":1,"y":"é"}`
)

func TestStyles(t *testing.T) {
	for _, c := range []struct{ in, how, value, want string }{
		{"path", "", `9007199254740993`, "/9007199254740993"},
		{"path", "", `"a/b?c#d%2F;e"`, "/a%2Fb%3Fc%23d%252F%3Be"},
		{"path", "", aList, "/a%20b,c"},
		{"path", "", anObject, "/x,1,y,%C3%A9"},
		{"path", "explode: true", anObject, "/x=1,y=%C3%A9"},
		{"path", "style: label", aList, "/.a%20b,c"},
		{"path", "style: label, explode: true", aList, "/.a%20b.c"},
		{"path", "style: matrix", aList, "/;v=a%20b,c"},
		{"path", "style: matrix, explode: true", aList, "/;v=a%20b;v=c"},
		{"path", "style: matrix, explode: true", anObject, "/;x=1;y=%C3%A9"},
		{"query", "", `0.10`, "/a?v=0.10"},
		{"query", "", `"a&b=c+d#"`, "/a?v=a%26b%3Dc%2Bd%23"},
		{"query", "", `""`, "/a?v="},
		{"query", "", `null`, "/a"},
		{"query", "", aList, "/a?v=a%20b&v=c"},
		{"query", "", anObject, "/a?x=1&y=%C3%A9"},
		{"query", "explode: false", aList, "/a?v=a%20b,c"},
		{"query", "style: spaceDelimited", `[1,true]`, "/a?v=1%20true"},
		{"query", "style: pipeDelimited", aList, "/a?v=a%20b%7Cc"},
		{"query", "style: deepObject", `{"x":{"y":[1]}}`, "/a?v%5Bx%5D%5By%5D%5B0%5D=1"},
		{"query", "content: {application/json: {}}", `{"x":1}`, "/a?v=%7B%22x%22%3A1%7D"},
		{"header", "", aList, "/aa b,c"},
		{"header", "explode: true", anObject, "/ax=1,y=é"},
	} {
		template := map[bool]string{true: "/{v}", false: "/a"}[c.in == "path"]
		o := operation(t, withParameter(template, "{name: v, in: "+c.in+", "+c.how+"}"))
		request, err := o.Request(t.Context(), "http://shop/", fmt.Appendf(nil, `{%q: {"v": %s}}`, c.in, c.value))
		if err != nil {
			t.Errorf("%v: %v", c, err)
		} else if got := request.URL.RequestURI() + request.Header.Get("v"); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestInjectionThroughArgumentsIsRefused(t *testing.T) {
	o := operation(t, `"/orders/{id}": {get: {operationId: it, parameters: [
    {name: filter, in: query}, {name: admin, in: query}, {name: key, in: query}, {name: ids, in: query, explode: false},
    {name: deep, in: query, style: deepObject}, {name: Note, in: header}, {name: x_api_key, in: header}, {name: Host, in: header}]}}
  /orders/export: {get: {}}
  "/orders/{id}/refund": {get: {}}`)
	const id = `"path": {"id": 1}, `
	for args, want := range map[string]string{
		`"path": {}`:                                  "path.id is required",
		`"path": {"id": null}`:                        "path.id is required",
		`"path": {"id": ""}`:                          "is empty",
		`"path": {"id": " "}`:                         "is empty",
		`"path": {"id": []}`:                          "is empty",
		`"path": {"id": "/"}`:                         "a slash",
		`"path": {"id": "."}`:                         "lead elsewhere",
		`"path": {"id": ".."}`:                        "lead elsewhere",
		`"path": {"id": [".."]}`:                      "lead elsewhere",
		`"path": {"id": "..;x"}`:                      "lead elsewhere",
		`"path": {"id": "../admin"}`:                  "lead elsewhere",
		`"path": {"id": "..\\admin"}`:                 "lead elsewhere",
		`"path": {"id": "1\u0000"}`:                   "control character",
		`"path": {"id": "Export"}`:                    "another operation",
		`"path": {"id": "1/refund"}`:                  "another operation",
		id + `"query": {"other": 1}`:                  `no argument "query.other"`,
		id + `"query": {"filter": {"admin": true}}`:   "another argument",
		id + `"query": {"filter": {"key": "mine"}}`:   "another argument",
		id + `"query": {"filter": {"deep[a]": 1}}`:    "another argument",
		id + `"query": {"key": "mine"}`:               "set by the upstream's url",
		id + `"query": {"ids": ["1,2"]}`:              "split it",
		id + `"query": {"deep": {"a][b": 1}}`:         "another field",
		id + `"query": {"filter": [[1]]}`:             "cannot represent",
		id + `"header": {"Note": "a\r\nHost: other"}`: "control character",
		id + `"header": {"x_api_key": "mine"}`:        "only be set by the gateway",
		id + `"header": {"X-API-KEY": "mine"}`:        "only be set by the gateway",
		id + `"header": {"Host": "other"}`:            "only be set by the gateway",
		id + `"body": {}`:                             `no argument "body"`,
	} {
		if _, err := o.Request(t.Context(), "http://shop?key=ours", []byte("{"+args+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestValueIsSentIntactOrRejected(t *testing.T) {
	o := operation(t, withParameter("/orders/{id}/notes", "{name: q, in: query}"))
	parts := rapid.SampledFrom([]string{"a", ".", "..", "/", `\`, "?", "#", "%", "%2e", "%2F", "&", "=", ";", "+", " ", "é", "@", ":"})
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(parts, 0, 5).Draw(t, "value"), "")
		args := exactjson.Encode(map[string]any{"path": map[string]any{"id": value}, "query": map[string]any{"q": value}})
		request, err := o.Request(t.Context(), "http://shop/v1", args)
		if err != nil {
			if value != "" && !strings.ContainsAny(value, `./\ `) {
				t.Fatal(err)
			}
			return
		}
		got, err := url.ParseRequestURI(request.URL.RequestURI())
		if err != nil || request.Host != "shop" || strings.Count(got.EscapedPath(), "/") != 4 || path.Clean(got.Path) != "/v1/orders/"+value+"/notes" ||
			got.Query().Encode() != (url.Values{"q": {value}}).Encode() {
			t.Fatalf("got %s, %v", request.URL, err)
		}
	})
}

func TestADottedNameIsFoundUnderADottedKey(t *testing.T) {
	request, err := operation(t, withParameter("/a?list#x", "{name: page.size, in: query}")).Request(t.Context(), "http://shop?v=2", []byte(`{"query": {"page": {"size": 5}}}`))
	if err != nil || request.URL.String() != "http://shop/a?v=2&list=&page.size=5" {
		t.Errorf("got %v, %v", request, err)
	}
}

func TestBodies(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ mediaType, media, args, want string }{
		{"application/json", "{}", `{"body": {"n": 9007199254740993, "t": "<"}}`, `application/json {"n":9007199254740993,"t":"<"}`},
		{"application/vnd.api+json", "{}", `{"body": [1.10]}`, `application/vnd.api+json [1.10]`},
		{"*/*", "{}", `{}`, `application/json {}`},
		{"text/csv", "{}", `{"body": "a,b"}`, `text/csv a,b`},
		{form, "{}", `{"body": {"a": "b&c", "l": [1, 2], "o": {"k": 1}, "z": null}}`, form + ` a=b%26c&l=1&l=2&o=%7B%22k%22%3A1%7D`},
		{form, "{encoding: {o: {style: deepObject, explode: true}}}", `{"body": {"o": {"k": 1}}}`, form + ` o%5Bk%5D=1`},
	} {
		request, err := operation(t, withBody(c.mediaType, c.media)).Request(t.Context(), "http://shop", []byte(c.args))
		if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(request.Body)
		if got := request.Header.Get("Content-Type") + " " + string(content); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// kin-openapi's server side decodes each request, and finds in it the one value that the schema allows.
func TestAnotherImplementationReadsWhatIsSent(t *testing.T) {
	const list, thing = "{type: array, minItems: 2, items: {type: string, enum: [a b, c]}}", "{type: object, required: [x, y], properties: {x: {type: integer, enum: [1]}, y: {type: string, enum: [é]}}}"
	for paths, args := range map[string]string{
		withParameter("/a", "{name: v, in: query, required: true, style: pipeDelimited, schema: "+list+"}"):                    `{"query": {"v": ` + aList + `}}`,
		withParameter("/a", "{name: v, in: query, required: true, style: deepObject, explode: true, schema: "+thing+"}"):       `{"query": {"v": ` + anObject + `}}`,
		withParameter("/a", "{name: v, in: query, required: true, explode: false, schema: "+thing+"}"):                         `{"query": {"v": ` + anObject + `}}`,
		withParameter("/a", "{name: v, in: header, required: true, schema: "+list+"}"):                                         `{"header": {"v": ` + aList + `}}`,
		withBody("application/x-www-form-urlencoded", "{schema: "+thing+"}"):                                                   `{"body": ` + anObject + `}`,
		withBody("multipart/form-data", "{schema: {type: object, required: [l, o], properties: {l: "+list+", o: "+thing+"}}}"): `{"body": {"l": ` + aList + `, "o": ` + anObject + `}}`,
	} {
		request, err := operation(t, paths).Request(t.Context(), "http://shop", []byte(args))
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(paths, request); err != nil {
			t.Errorf("%s: %v", paths, err)
		}
	}
}

func validate(paths string, request *http.Request) error {
	spec, err := openapi3.NewLoader().LoadFromData(document(paths))
	if err != nil {
		return err
	}
	item := spec.Paths.Value("/a")
	return openapi3filter.ValidateRequest(request.Context(), &openapi3filter.RequestValidationInput{
		Request: request, Route: &routers.Route{Spec: spec, PathItem: item, Operation: item.GetOperation(request.Method)},
	})
}
