package compiler_test

import "testing"

func TestUpstreamRefusals(t *testing.T) {
	const (
		server   = `mcp: {url: "https://gds.example/mcp"}, `
		client   = `{tokenURL: "https://login.example/token", clientID: convoy}`
		secret   = `secretKeyRef: {name: s, key: k}`
		signedIn = `auth: {oidc: {issuer: "https://login.example", audience: agency}}`
	)
	with := func(fields, ofStation string) objects {
		return objects{"Station/agency": `upstreams: [{name: gds, ` + fields + `}], ` + ofStation}
	}
	exchanging := with(server+`auth: {tokenExchange: `+client+`}`, signedIn)
	checkRefusals(t, []refusalCase{
		{"every setting", with(server+`auth: {clientCredentials: `+client+`}, query: [{name: key, `+secret+`}], tls: {caRef: {configMap: ca}}, proxy: "http://egress:3128"`, ""), ""},
		{"two credentials", with(server+`auth: {clientCredentials: `+client+`, perCaller: {secretName: users}}`, ""), "Invalid agency upstreams[0].auth alone"},
		{"a fixed header beside auth", with(server+`auth: {perCaller: {secretName: users}}, headers: [{name: authorization, `+secret+`}]`, ""),
			"Invalid agency upstreams[0].headers[0].name alone"},
		{"a credential in a transport header", with(server+`auth: {perCaller: {header: Host, secretName: users}}`, ""), "Invalid agency upstreams[0].auth.perCaller.header alone"},
		{"tokens over plain http", with(server+`auth: {clientCredentials: {tokenURL: "http://login.example", clientID: convoy}}`, ""),
			"Invalid agency upstreams[0].auth.clientCredentials.tokenURL alone"},
		{"a proxy's password", with(server+`proxy: "http://me:secret@egress"`, ""), "Invalid agency upstreams[0].proxy alone"},
		{"a parameter twice", with(server+`query: [{name: key, `+secret+`}, {name: key, `+secret+`}]`, ""), "DuplicateName agency upstreams[0].query[1].name alone"},
		{"an exchange with no issuer", with(server+`auth: {tokenExchange: `+client+`}`, ""), "Invalid agency upstreams[0].auth.tokenExchange alone"},
		{"an undo through an exchange", exchanging.and("Skill/visa", `kinds: [{name: visa}], submit: [{name: ask, tool: ask, undo: {tool: withdraw}}]`),
			"Invalid visa submit[0].undo others"},
		{"nothing to undo through an exchange", exchanging.and("Skill/visa", `kinds: [{name: visa}], submit: [{name: ask, tool: ask, undo: {}}]`), ""},
		{"stdio", with(`mcp: {stdio: {command: [gds], env: [{name: A, value: b}, {name: B, `+secret+`}]}}`, ""), ""},
		{"no address", with(`mcp: {}`, ""), "Invalid agency upstreams[0].mcp.url alone"},
		{"stdio with a URL", with(`mcp: {url: "http://gds", stdio: {command: [gds]}}`, ""), "Invalid agency upstreams[0].mcp.stdio alone"},
		{"stdio with a proxy", with(`mcp: {stdio: {command: [gds]}}, proxy: "http://egress"`, ""), "Invalid agency upstreams[0].proxy alone"},
		{"a variable with two values", with(`mcp: {stdio: {command: [gds], env: [{name: A, value: b, `+secret+`}]}}`, ""), "Invalid agency upstreams[0].mcp.stdio.env[0].value alone"},
		{"a resource for nobody", with(`mcp: {url: "http://gds", resources: [{uri: "*", profiles: [nobody]}]}`, ""), "UnknownProfile agency upstreams[0].mcp.resources[0].profiles[0] alone"},
	})
}
