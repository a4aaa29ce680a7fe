package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/mattn/go-shellwords"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/upstream"
)

// maxPEMBytes is the most that a ConfigMap or a Secret can hold.
const maxPEMBytes = 1 << 20

// connectionFlags are the flags of init that say how to reach a server and how to authenticate to it.
type connectionFlags struct {
	headers, query, env        []string
	command                    string
	client                     v1alpha1.OAuthClient
	clientSecret, subjectToken string
	perCaller                  string
	caFile, certFile, keyFile  string
	proxy                      string
}

func (f *connectionFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.command, "command", "", "the command line of a stdio MCP server, to use instead of --from")
	flags.StringArrayVar(&f.env, "env", nil, "a NAME=value variable for --command, written in the Station as a secretKeyRef; may be repeated")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a 'Name: value' header to send to the server, written in the Station as a secretKeyRef; may be repeated")
	flags.StringArrayVar(&f.query, "query", nil, "a name=value parameter to add to each URL, written in the Station as a secretKeyRef; may be repeated")
	flags.StringVar(&f.perCaller, "per-caller", "", "a 'Name: value' header in which each caller sends their own credential; the value is yours, and is used only to list the tools")
	flags.StringVar(&f.client.TokenURL, "token-url", "", "the token endpoint of an OAuth server, for the client credentials grant or a token exchange")
	flags.StringVar(&f.client.ClientID, "client-id", "", "the client id for --token-url")
	flags.StringVar(&f.clientSecret, "client-secret", "", "the client secret for --token-url, written in the Station as a clientSecretRef")
	flags.StringArrayVar(&f.client.Scopes, "scope", nil, "a scope to ask --token-url for; may be repeated")
	flags.StringVar(&f.client.Audience, "audience", "", "the audience to ask --token-url for")
	flags.StringVar(&f.client.Resource, "token-resource", "", "the resource (RFC 8707) to ask --token-url for")
	flags.StringVar(&f.subjectToken, "subject-token", "", "your own OIDC token, to write a station that exchanges each caller's token at --token-url")
	flags.StringVar(&f.caFile, "ca-file", "", "a PEM file of certificate authorities to trust as well, written in the Station as a caRef")
	flags.StringVar(&f.certFile, "client-cert", "", "a PEM file with the client certificate, written in the Station as a clientCertSecretName")
	flags.StringVar(&f.keyFile, "client-key", "", "a PEM file with the key of --client-cert, if that is not in the same file")
	flags.StringVar(&f.proxy, "proxy", "", "the URL of an HTTP proxy through which to reach the server")
}

// connection is an upstream that has no URL yet, with the values that it refers to.
type connection struct {
	spec v1alpha1.Upstream
	// oidc is the issuer of the token that is exchanged, or nil.
	oidc        *v1alpha1.OIDC
	caller      protocol.Caller
	secrets     map[v1alpha1.SecretKeyRef]string
	authorities string
}

func (c *connection) values() upstream.Values {
	return upstream.Values{
		Secret: func(ref v1alpha1.SecretKeyRef) (string, error) { return c.secrets[ref], nil },
		CA:     func(v1alpha1.CARef) (string, error) { return c.authorities, nil },
	}
}

var notInSecretKey = regexp.MustCompile(`[^-_a-zA-Z0-9]`)

// keep returns a new reference to a value in the upstream's Secret.
func (c *connection) keep(name, value string) v1alpha1.SecretKeyRef {
	ref := v1alpha1.SecretKeyRef{Name: c.spec.Name + "-upstream", Key: notInSecretKey.ReplaceAllString(name, "_")}
	for c.secrets[ref] != "" {
		ref.Key += "_"
	}
	c.secrets[ref] = value
	return ref
}

// connection reads the flags. Its errors never quote a value, which may be a secret. extraArgs go to --command.
func (f *connectionFlags) connection(name string, extraArgs []string) (*connection, error) {
	c := &connection{spec: v1alpha1.Upstream{Name: name, Proxy: f.proxy}, caller: protocol.Caller{ID: "init"}, secrets: map[v1alpha1.SecretKeyRef]string{}}
	for _, read := range []func(*connection) error{f.readHeaders, f.readQuery, f.readOAuth, f.readPerCaller, f.readTLS} {
		if err := read(c); err != nil {
			return nil, err
		}
	}
	if c.oidc != nil { // The token endpoint is usually the issuer's own, and is reached in the same way.
		c.oidc.CARef = c.spec.CARef()
		if !slices.ContainsFunc(c.spec.Headers, func(header v1alpha1.Header) bool { return header.Name == "Proxy-Authorization" }) {
			c.oidc.Proxy = f.proxy
		}
	}
	if err := f.readCommand(c, extraArgs); err != nil {
		return nil, err
	}
	unaddressed := c.spec
	unaddressed.MCP = cmp.Or(c.spec.MCP, &v1alpha1.MCPServer{})
	return c, upstream.Check([]v1alpha1.Upstream{unaddressed}, c.values())
}

func parseHeader(written string) (name, value string, ok bool) {
	name, value, _ = strings.Cut(written, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	return name, value, httpguts.ValidHeaderFieldName(name) && value != "" && httpguts.ValidHeaderFieldValue(value)
}

func (f *connectionFlags) readHeaders(c *connection) error {
	values := map[string]string{}
	for i, written := range f.headers {
		name, value, ok := parseHeader(written)
		if !ok {
			return usagef("--header takes 'Name: value' on one line, but header number %d is not in that form", i+1)
		}
		if values[name] != "" {
			return usagef("--header gives %s twice", name)
		}
		values[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.spec.Headers = append(c.spec.Headers, v1alpha1.Header{Name: name, SecretKeyRef: c.keep(strings.ToLower(name), values[name])})
	}
	return nil
}

// eachPair calls use with the name and the value of each name=value flag.
func eachPair(flag string, written []string, use func(name, value string)) error {
	for i, pair := range written {
		name, value, _ := strings.Cut(pair, "=")
		if name == "" || strings.Trim(value, "=") == "" { // A bare token may end with base64's padding.
			return usagef("%s takes name=value, but number %d is not in that form", flag, i+1)
		}
		use(name, value)
	}
	return nil
}

func (f *connectionFlags) readQuery(c *connection) error {
	return eachPair("--query", f.query, func(name, value string) {
		c.spec.Query = append(c.spec.Query, v1alpha1.QueryParameter{Name: name, SecretKeyRef: c.keep(name, value)})
	})
}

func (f *connectionFlags) readOAuth(c *connection) error {
	client := f.client
	if client.TokenURL == "" || client.ClientID == "" {
		if client.TokenURL+client.ClientID+client.Audience+client.Resource+f.clientSecret+f.subjectToken != "" || len(client.Scopes) > 0 {
			return usagef("OAuth needs both --token-url and --client-id")
		}
		return nil
	}
	if client.Scopes = strings.Fields(strings.Join(client.Scopes, " ")); f.clientSecret != "" {
		client.ClientSecretRef = new(c.keep("client-secret", f.clientSecret))
	}
	if f.subjectToken == "" {
		c.spec.Auth = &v1alpha1.UpstreamAuth{ClientCredentials: &client}
		return nil
	}
	var claims jwt.Claims
	token, err := jwt.ParseSigned(strings.TrimSpace(f.subjectToken), signatureAlgorithms())
	if err != nil || token.UnsafeClaimsWithoutVerification(&claims) != nil || claims.Issuer == "" || len(claims.Audience) == 0 {
		return usagef("--subject-token takes a signed JWT with an issuer and an audience, such as a caller would send to the station")
	}
	c.spec.Auth, c.caller.Token = &v1alpha1.UpstreamAuth{TokenExchange: &client}, strings.TrimSpace(f.subjectToken)
	if c.oidc = (&v1alpha1.OIDC{Issuer: claims.Issuer, Audience: claims.Audience[0]}); claims.Audience.Contains(client.ClientID) {
		c.oidc.Audience = client.ClientID
	}
	return nil
}

func signatureAlgorithms() (algorithms []jose.SignatureAlgorithm) {
	for _, name := range identity.Algorithms {
		algorithms = append(algorithms, jose.SignatureAlgorithm(name))
	}
	return algorithms
}

func (f *connectionFlags) readPerCaller(c *connection) error {
	if f.perCaller == "" {
		return nil
	}
	name, value, ok := parseHeader(f.perCaller)
	if !ok {
		return usagef("--per-caller takes 'Name: value' on one line")
	}
	own := &v1alpha1.PerCallerCredential{Header: name, SecretName: c.spec.Name + "-callers"}
	c.spec.Auth, c.secrets[v1alpha1.SecretKeyRef{Name: own.SecretName, Key: c.caller.ID}] = &v1alpha1.UpstreamAuth{PerCaller: own}, value
	return nil
}

func (f *connectionFlags) readTLS(c *connection) error {
	if f.certFile == "" && f.keyFile != "" {
		return usagef("--client-key needs --client-cert")
	}
	var settings v1alpha1.UpstreamTLS
	var errs []error
	read := func(flag, name string) string {
		content, err := readFile(name, maxPEMBytes)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", flag, err))
		}
		return string(content)
	}
	if f.caFile != "" {
		settings.CARef, c.authorities = &v1alpha1.CARef{ConfigMap: c.spec.Name + "-ca", Key: "ca.crt"}, read("--ca-file", f.caFile)
	}
	if f.certFile != "" {
		settings.ClientCertSecretName = c.spec.Name + "-client-cert"
		c.secrets[v1alpha1.SecretKeyRef{Name: settings.ClientCertSecretName, Key: "tls.crt"}] = read("--client-cert", f.certFile)
		c.secrets[v1alpha1.SecretKeyRef{Name: settings.ClientCertSecretName, Key: "tls.key"}] = read("--client-key", cmp.Or(f.keyFile, f.certFile))
	}
	if settings != (v1alpha1.UpstreamTLS{}) {
		c.spec.TLS = &settings
	}
	return errors.Join(errs...)
}

func (f *connectionFlags) readCommand(c *connection, extraArgs []string) error {
	if f.command == "" {
		if len(f.env) > 0 {
			return usagef("--env is for a stdio server, which --command starts")
		}
		return nil
	}
	parser := &shellwords.Parser{}
	words, err := parser.Parse(f.command)
	if err != nil || len(words) == 0 || parser.Position >= 0 {
		return usagef("--command takes a program and its arguments, and runs no shell: close every quote, and quote any of ; & | < > ( )")
	}
	server := &v1alpha1.StdioServer{Command: append(words, extraArgs...)}
	c.spec.MCP = &v1alpha1.MCPServer{Stdio: server}
	return eachPair("--env", f.env, func(name, value string) {
		server.Env = append(server.Env, v1alpha1.EnvVar{Name: name, SecretKeyRef: new(c.keep(name, value))})
	})
}
