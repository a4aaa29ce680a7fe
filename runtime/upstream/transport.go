package upstream

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"convoy.dev/convoy/internal/trust"
	"convoy.dev/convoy/runtime/upstream/stdio"
)

const (
	proxyAuthHeader = "Proxy-Authorization"
	// minProcesses is enough for one process that lists the tools, and one that serves calls.
	minProcesses = 2

	// These name the TLS settings in messages.
	authoritiesName, certificateName = "certificate authority", "client certificate"
)

// route says how connections are made. The certificates and the key are in PEM format.
type route struct {
	authorities, certificate, privateKey string
	presentsCertificate                  bool
	proxy, proxyAuth                     string
}

// transports holds the connections of one route.
type transports struct {
	// reads reuses connections. writes opens a new connection for each call. If the server closed a reused
	// connection just as a write was sent, there would be no way to know whether the write arrived.
	reads, writes        http.RoundTripper
	closeIdleConnections func()
	// invalid is set if a certificate cannot be parsed.
	invalid *invalidSetting
}

type invalidSetting struct {
	what string
	err  error
}

// proxyRefusal is the status with which a proxy has refused to open a tunnel.
type proxyRefusal int

func (status proxyRefusal) Error() string {
	return fmt.Sprintf("the proxy answered HTTP %d %s", int(status), http.StatusText(int(status)))
}

// newTransports ignores the proxy that the environment names, which would see the secret headers. It also disables
// HTTP/2, which has its own retry rules and makes every call depend on one connection.
func newTransports(r route) *transports {
	config, invalid := r.tlsConfig()
	reads := &http.Transport{
		Protocols:              &http.Protocols{},
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxIdleConnsPerHost:    128,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 64 << 10,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return proxyRefusal(response.StatusCode)
			}
			return nil
		},
	}
	reads.Protocols.SetHTTP1(true)
	if r.proxy != "" {
		reads.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(r.proxy) }
	}
	if r.proxyAuth != "" {
		reads.ProxyConnectHeader = http.Header{proxyAuthHeader: {r.proxyAuth}}
	}
	writes := reads.Clone()
	writes.DisableKeepAlives = true
	return &transports{reads: r.withProxyAuth(reads), writes: r.withProxyAuth(writes), closeIdleConnections: reads.CloseIdleConnections, invalid: invalid}
}

func (r route) tlsConfig() (*tls.Config, *invalidSetting) {
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4), MinVersion: tls.VersionTLS12}
	if r.authorities != "" {
		var err error
		if config.RootCAs, err = trust.Roots(r.authorities); err != nil {
			return config, &invalidSetting{authoritiesName, err}
		}
	}
	if r.presentsCertificate {
		certificate, err := tls.X509KeyPair(trust.PEM(r.certificate), trust.PEM(r.privateKey))
		if err != nil {
			return config, &invalidSetting{certificateName, err}
		}
		// Unlike Certificates, this also answers a server that names only a root above the certificate's own issuer.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
	}
	return config, nil
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// withProxyAuth adds the proxy's credential to the requests that the proxy reads, which are those to an http URL.
func (r route) withProxyAuth(transport *http.Transport) http.RoundTripper {
	if r.proxyAuth == "" {
		return transport
	}
	return roundTripFunc(func(request *http.Request) (*http.Response, error) {
		if request.URL.Scheme == "http" {
			request = request.Clone(request.Context())
			request.Header.Set(proxyAuthHeader, r.proxyAuth)
		}
		return transport.RoundTrip(request)
	})
}

// namingProxyRefusals turns a proxy's demand for credentials into an error, where it would be taken for the answer of
// the server behind it.
func namingProxyRefusals(transport http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(request *http.Request) (*http.Response, error) {
		response, err := transport.RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
			return nil, errors.Join(proxyRefusal(response.StatusCode), response.Body.Close())
		}
		return response, err
	})
}

// processTransports returns the transports of a stdio server.
func (t *toolServer) processTransports(r *reader, current *settings) *transports {
	if !t.config.RunsProcesses {
		r.unusable = errors.New("a stdio tool server runs only under convoy run")
	}
	server := current.spec.MCP.Stdio
	transport := t.processes.Transport(stdio.Program{
		Command: server.Command, Env: current.env, MaxProcesses: max(int(server.MaxProcesses), minProcesses), MaxMessageBytes: maxAnswerBytes,
		Log: func(line string) {
			t.config.Logger.Info("Log of a stdio tool server", "upstream", t.name, "text", current.secrets.sanitize(line))
		},
		Reply: func(id json.RawMessage, method string) []byte { return replyTo(&received{ID: id, Method: method}) },
	})
	return &transports{reads: transport, writes: transport, closeIdleConnections: func() {}}
}
