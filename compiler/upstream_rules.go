package compiler

import (
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
)

// upstream is one entry of a Station's upstreams.
type upstream struct {
	*v1alpha1.Upstream
	station *station
	at      location
}

var upstreamRules = []func(upstream){upstreamAddress, duplicateUpstreamNames, transportHeaders, upstreamAuth, stdioServer, exposedProfiles}

func eachUpstream(s *station) {
	for i := range s.spec.Upstreams {
		apply(upstream{&s.spec.Upstreams[i], s, s.at.entry("upstreams", i)}, upstreamRules)
	}
}

func upstreamAddress(u upstream) {
	switch at := u.at; {
	case u.MCP != nil && u.OpenAPI != nil:
		at.field("openAPI").refuse(Invalid, ScopeObject, "%q has both mcp and openAPI, but an upstream can use only one: remove the other", u.Name)
	case u.MCP != nil && u.MCP.Stdio != nil && u.MCP.URL != "":
		at.field("mcp.stdio").refuse(Invalid, ScopeObject, "%q has both url and stdio, but a server can use only one: remove the other", u.Name)
	case u.MCP != nil && u.MCP.Stdio == nil && !at.hasSchemaErrorIn("mcp"):
		checkURL(at.field("mcp.url"), u.MCP.URL, "http://kitchen:8080/mcp")
	case u.OpenAPI != nil:
		checkURL(at.field("openAPI.url"), u.OpenAPI.URL, "http://orders:8080/v1")
		checkURL(at.field("openAPI.document"), u.OpenAPI.Document, "http://orders:8080/openapi.json")
	case u.MCP == nil && !at.hasSchemaErrorIn("openAPI"):
		at.field("mcp").refuse(Invalid, ScopeObject, "%q has no address, so it could not be called: set mcp or openAPI", u.Name)
	}
	if u.Proxy != "" {
		checkURL(u.at.field("proxy"), u.Proxy, "http://egress:3128")
	}
}

func duplicateUpstreamNames(u upstream) {
	refuseDuplicates(u.at, "headers", u.Headers, func(h v1alpha1.Header) string { return strings.ToLower(h.Name) })
	refuseDuplicates(u.at, "query", u.Query, func(p v1alpha1.QueryParameter) string { return p.Name })
}

// ownedHeaders are set by the HTTP transport or by the submit journal. MCP also sets every header that starts with
// Mcp-.
var ownedHeaders = []string{
	"accept", "accept-encoding", "connection", "content-encoding", "content-length", "content-type", "expect", "host",
	"idempotency-key", "keep-alive", "last-event-id", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade",
	"x-idempotency-key",
}

func transportHeaders(u upstream) {
	check := func(at location, written string) {
		if name := strings.ToLower(written); slices.Contains(ownedHeaders, name) || strings.HasPrefix(name, "mcp-") {
			at.refuse(Invalid, ScopeObject, "the transport sets the header %s itself, and a fixed value would break calls: remove it", written)
		}
	}
	for i, header := range u.Headers {
		check(u.at.entry("headers", i).field("name"), header.Name)
	}
	if u.Auth != nil && u.Auth.PerCaller != nil {
		check(u.at.field("auth.perCaller.header"), u.Auth.PerCaller.Header)
	}
}

func upstreamAuth(u upstream) {
	if u.Auth == nil {
		return
	}
	at, methods := u.at.field("auth"), 0
	checkClient := func(field string, client *v1alpha1.OAuthClient) {
		if client != nil {
			methods++
			checkSecureURL(at.field(field+".tokenURL"), client.TokenURL, "https://login.example.com/oauth/token", "read the client secret and the tokens")
		}
	}
	checkClient("clientCredentials", u.Auth.ClientCredentials)
	checkClient("tokenExchange", u.Auth.TokenExchange)
	if u.Auth.PerCaller != nil {
		methods++
	}
	if methods > 1 {
		at.refuse(Invalid, ScopeObject, "a call can carry only one credential: keep one of clientCredentials, tokenExchange and perCaller")
	}
	if u.Auth.TokenExchange != nil && u.station.spec.Auth.OIDC == nil && !u.station.at.hasSchemaErrorIn("auth") {
		at.field("tokenExchange").refuse(Invalid, ScopeObject, "no caller would have an OIDC token to exchange: set the Station's spec.auth.oidc")
	}
	for i, header := range u.Headers {
		if strings.EqualFold(header.Name, u.Auth.Header()) {
			u.at.entry("headers", i).field("name").refuse(Invalid, ScopeObject,
				"auth sets the header %s, and a call never falls back to a fixed value: remove the header, or remove auth", header.Name)
		}
	}
}

func stdioServer(u upstream) {
	if u.MCP == nil || u.MCP.Stdio == nil {
		return
	}
	at, server := u.at.field("mcp.stdio"), u.MCP.Stdio
	if u.station.inCluster {
		at.refuse(Invalid, ScopeObject, "a gateway's pod runs no other program, so stdio works only under convoy run: "+
			"run the server behind an HTTP bridge in its own pod, and set mcp.url")
	}
	if len(server.Command) > 0 && server.Command[0] == "" {
		at.entry("command", 0).refuse(Invalid, ScopeObject, "the program's name is empty: write a command such as [mcp-files, /data]")
	}
	refuseDuplicates(at, "env", server.Env, func(v v1alpha1.EnvVar) string { return v.Name })
	for i, variable := range server.Env {
		if variable.Value != "" && variable.SecretKeyRef != nil {
			at.entry("env", i).field("value").refuse(Invalid, ScopeObject, "%s has both value and secretKeyRef: keep one", variable.Name)
		}
	}
	forHTTP := map[string]bool{"headers": len(u.Headers) > 0, "query": len(u.Query) > 0, "auth": u.Auth != nil, "tls": u.TLS != nil, "proxy": u.Proxy != ""}
	for _, field := range slices.Sorted(maps.Keys(forHTTP)) {
		if forHTTP[field] {
			u.at.field(field).refuse(Invalid, ScopeObject, "a stdio server gets no HTTP request, so %s would have no effect: pass credentials in mcp.stdio.env", field)
		}
	}
}

func exposedProfiles(u upstream) {
	if u.MCP == nil {
		return
	}
	for i, resource := range u.MCP.Resources {
		u.station.resolveProfiles(u.at.field("mcp").entry("resources", i), resource.Profiles)
	}
	for i, prompt := range u.MCP.Prompts {
		u.station.resolveProfiles(u.at.field("mcp").entry("prompts", i), prompt.Profiles)
	}
}

// undoNeedsCaller refuses an undo whose credential comes from the caller's token.
func undoNeedsCaller(k *skill) {
	for i, call := range k.Submit {
		if call.Undo == nil || call.Undo.Tool == "" {
			continue
		}
		if to := k.station.plan.Upstream(call.Undo.Upstream); to != nil && to.Auth != nil && to.Auth.TokenExchange != nil {
			k.at.entry("submit", i).field("undo").refuse(Invalid, ScopeStation,
				"upstream %q uses tokenExchange, and an undo may be sent when there is no caller whose token could be exchanged: "+
					"give the undo an upstream that uses clientCredentials", to.Name)
		}
	}
}
