package openapi_test

import (
	"slices"
	"testing"

	"convoy.dev/convoy/runtime/upstream/openapi"
)

func TestServerVariables(t *testing.T) {
	for server, want := range map[string]string{
		`{url: "{scheme}://{zone}.depot:{port}/r{release}", variables: {scheme: {default: https}, zone: {default: eu}, port: {default: 8443, enum: [443, 8443]}, release: {default: 1.10}}}`: "https://eu.depot:8443/r1.10",
		`{url: "/beta-{on}/{on}", variables: {on: {default: false}}}`:                  "/beta-false/false",
		`{url: "api/{release}", description: 7, variables: {release: {enum: [3, 4]}}}`: "api/3",
		`{url: "/{root}", variables: {root: {default: /stock}}}`:                       "/stock",
		`{url: "/stock{suffix}", variables: {suffix: {default: "", enum: [x]}}}`:       "/stock",
	} {
		servers := "servers: [" + server + "]"
		parsed, err := openapi.Parse(document("/a: {"+servers+", get: {}}\n  /b: {servers: [{url: /other}], get: {"+servers+"}}\n"+servers), openapi.Reserved{})
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(parsed.Servers, parsed.Operations[0].Servers, parsed.Operations[1].Servers); !slices.Equal(got, []string{want, want, want}) {
			t.Errorf("%s: got %q", server, got)
		}
	}
}

func TestKnownPart(t *testing.T) {
	for base, want := range map[string]string{
		"https://depot/r1": "https://depot/r1", "https://{tenant}.depot/r1": "/r1", "{origin}/r1": "/r1", "{origin}": "/",
		"https://depot/api/r{release}/x": "https://depot/api/", "r1": "r1",
	} {
		if got := openapi.KnownPart(base); got != want {
			t.Errorf("%s: got %s", base, got)
		}
	}
}

func TestAnOperationIsOnAServerHoweverThatIsWritten(t *testing.T) {
	for server, want := range map[string]bool{"/r1/": true, "http://depot/r1": true, "../r1": true, "/r2": false, "http://files/r1": false} {
		o := operation(t, `/a: {get: {operationId: it, servers: [{url: "`+server+`"}]}}`)
		if o.IsOn("/r1", "http://depot/docs/api.yaml") != want {
			t.Errorf("%s: want %t", server, want)
		}
	}
}
