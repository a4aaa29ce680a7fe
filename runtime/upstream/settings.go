package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/upstream/oauth"
)

// Values reads what a station keeps outside its spec. The functions must be safe for concurrent use.
type Values struct {
	Secret func(v1alpha1.SecretKeyRef) (string, error)
	CA     func(v1alpha1.CARef) (string, error)
}

// material is what has been read from an upstream's Secrets and its ConfigMap.
type material struct {
	header       http.Header
	query        url.Values
	clientSecret string
	route        route
	// env holds the variables of a stdio server, and envSecrets the values that came from Secrets.
	env, envSecrets []string
}

// settings holds the configuration that may change while a server keeps its URL. It is immutable once published.
type settings struct {
	spec v1alpha1.Upstream
	material
	timeout time.Duration
	// unusable is the reason that no request can be sent, or nil. It is safe to show to an agent.
	unusable error
	// secrets lists everything that must not be repeated to an agent or in the log.
	secrets secrets
	// shared is true if all owners use one session.
	shared bool

	*transports
	// tokens is nil unless the upstream uses OAuth. token is its token in header, if the settings are those of one request.
	tokens *oauth.Source
	token  string
	// readSecret reads the credentials of perCaller.
	readSecret func(v1alpha1.SecretKeyRef) (string, error)
}

// reader collects the problems of an upstream's Secrets and ConfigMap.
type reader struct {
	Values
	upstream string
	errs     []error
	// unusable describes the first problem without naming anything.
	unusable error
}

func (r *reader) fail(what string, err error) {
	r.errs = append(r.errs, fmt.Errorf("%s of upstream %q: %w", what, r.upstream, err))
	if r.unusable == nil {
		r.unusable = fmt.Errorf("the tool server's %s cannot be read from its Secret or ConfigMap", what)
	}
}

func (r *reader) text(what string, ref v1alpha1.SecretKeyRef) string {
	value, err := r.Secret(ref)
	if err != nil {
		r.fail(what, err)
	}
	return trimmed(value)
}

// trimmed removes what editors put around a value: white space, and on Windows a byte order mark.
func trimmed(value string) string { return strings.TrimSpace(strings.TrimPrefix(value, byteOrderMark)) }

func (r *reader) line(what string, ref v1alpha1.SecretKeyRef) string {
	value, err := readLine(r.Secret, ref)
	if err != nil {
		r.fail(what, err)
	}
	return value
}

func readLine(read func(v1alpha1.SecretKeyRef) (string, error), ref v1alpha1.SecretKeyRef) (string, error) {
	value, err := read(ref)
	if value = trimmed(value); err == nil && (value == "" || !httpguts.ValidHeaderFieldValue(value)) {
		err = fmt.Errorf("key %q of Secret %q must hold one line of text", ref.Key, ref.Name)
	}
	return value, err
}

func (r *reader) read(spec v1alpha1.Upstream) material {
	m := material{header: http.Header{}, query: url.Values{}, route: route{proxy: spec.Proxy}}
	for _, header := range spec.Headers {
		value := r.line("header "+header.Name, header.SecretKeyRef)
		if spec.Proxy != "" && strings.EqualFold(header.Name, proxyAuthHeader) {
			m.route.proxyAuth = value
		} else {
			m.header.Add(header.Name, value)
		}
	}
	for _, parameter := range spec.Query {
		m.query.Add(parameter.Name, r.line("query parameter "+parameter.Name, parameter.SecretKeyRef))
	}
	if client := oauthClient(spec); client != nil && client.ClientSecretRef != nil {
		m.clientSecret = r.line("client secret", *client.ClientSecretRef)
	}
	if ref := spec.CARef(); ref != nil {
		var err error
		if m.route.authorities, err = r.CA(*ref); err == nil && strings.TrimSpace(m.route.authorities) == "" {
			err = fmt.Errorf("key %q of ConfigMap %q is empty", ref.Key, ref.ConfigMap)
		}
		if err != nil {
			r.fail(authoritiesName, err)
		}
	}
	if spec.TLS != nil && spec.TLS.ClientCertSecretName != "" {
		m.route.presentsCertificate = true
		m.route.certificate = r.text(certificateName, v1alpha1.SecretKeyRef{Name: spec.TLS.ClientCertSecretName, Key: "tls.crt"})
		m.route.privateKey = r.text(certificateName, v1alpha1.SecretKeyRef{Name: spec.TLS.ClientCertSecretName, Key: "tls.key"})
	}
	if spec.MCP != nil && spec.MCP.Stdio != nil {
		for _, variable := range spec.MCP.Stdio.Env {
			if variable.SecretKeyRef != nil {
				variable.Value = r.text("variable "+variable.Name, *variable.SecretKeyRef)
				m.envSecrets = append(m.envSecrets, variable.Value)
			}
			m.env = append(m.env, variable.Name+"="+variable.Value)
		}
	}
	return m
}

func oauthClient(spec v1alpha1.Upstream) *v1alpha1.OAuthClient {
	switch {
	case spec.Auth == nil:
		return nil
	case spec.Auth.TokenExchange != nil:
		return spec.Auth.TokenExchange
	default:
		return spec.Auth.ClientCredentials
	}
}

// configure reads the upstream's Secrets and ConfigMap, and publishes its settings. It keeps the connections and
// the tokens that are still good. It reports whether the credentials or the route have changed.
func (t *toolServer) configure(spec v1alpha1.Upstream, values Values) (changed bool, _ error) {
	r, before := &reader{Values: values, upstream: spec.Name}, t.settings.Load()
	next := &settings{
		spec: spec, material: r.read(spec), timeout: spec.Timeout.Duration, readSecret: values.Secret,
		shared: spec.MCP != nil && spec.MCP.Session == v1alpha1.SessionShared,
	}
	next.secrets = secretsOf(t.address, next.material)
	sameRoute := before != nil && before.route == next.route
	switch {
	case t.processes != nil:
		next.transports = t.processTransports(r, next)
	case sameRoute:
		next.transports = before.transports
	default:
		if next.transports = newTransports(next.route); before != nil {
			before.closeIdleConnections()
		}
	}
	if invalid := next.invalid; invalid != nil && r.unusable == nil {
		r.fail(invalid.what, invalid.err)
	}
	sameAuth := sameRoute && before.clientSecret == next.clientSecret && reflect.DeepEqual(before.spec.Auth, spec.Auth)
	if client := oauthClient(spec); sameAuth {
		next.tokens = before.tokens
	} else if client != nil {
		next.tokens = oauth.NewSource(*client, next.clientSecret, namingProxyRefusals(next.writes), t.config.Now)
	}
	next.unusable = r.unusable
	t.settings.Store(next)
	return before != nil && (!sameAuth || !reflect.DeepEqual(before.material, next.material)), errors.Join(r.errs...)
}

// Check returns an error that lists the upstreams' Secrets and ConfigMaps that cannot be used.
func Check(upstreams []v1alpha1.Upstream, values Values) error {
	var errs []error
	for _, spec := range upstreams {
		_, err := newToolServer(spec, newSessionConfig(Options{RunsProcesses: true})).configure(spec, values)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
