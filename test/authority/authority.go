// Package authority is a private certificate authority for tests.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// Authority signs certificates that are valid for a day.
type Authority struct {
	// PEM is the authority's own certificate.
	PEM string

	t           testing.TB
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// New creates an authority.
func New(t testing.TB) *Authority {
	a := &Authority{t: t}
	a.certificate = &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	a.PEM, _ = a.sign(a.certificate)
	return a
}

// Issue returns a certificate and its key, for a client or for a server at these addresses.
func (a *Authority) Issue(name string, addresses ...net.IP) (certificatePEM, keyPEM string) {
	return a.sign(&x509.Certificate{Subject: pkix.Name{CommonName: name}, IPAddresses: addresses})
}

func (a *Authority) sign(template *x509.Certificate) (certificatePEM, keyPEM string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.check(err)
	if a.key == nil {
		a.key = key
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, template, a.certificate, &key.PublicKey, a.key)
	a.check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	a.check(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

// Serve starts an https server that demands a client certificate from this authority, until the test ends.
func (a *Authority) Serve(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	certificate, key := a.Issue("server", server.Listener.Addr().(*net.TCPAddr).IP)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	a.check(err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(a.PEM))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	a.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server
}

func (a *Authority) check(err error) {
	if err != nil {
		a.t.Fatal(err)
	}
}
