package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"
)

const (
	lifetime    = 365 * 24 * time.Hour
	renewBefore = lifetime / 3
	// clockSkew is how far behind the API server's clock may be.
	clockSkew = time.Hour
	// introduction is how long a new certificate is trusted before it is served, so that every API
	// server knows it by then.
	introduction = 10 * time.Minute

	currentKey  = "current.pem"
	previousKey = "previous.pem"
)

// keyring is the Secret's data: up to two self-signed certificates, each with its key.
type keyring map[string][]byte

// usable returns the entry's certificate, or nil if it is absent, damaged, expired or for another host.
func (k keyring) usable(entry, host string, now time.Time) *tls.Certificate {
	pair, err := tls.X509KeyPair(k[entry], k[entry])
	if err != nil || pair.Leaf.VerifyHostname(host) != nil || !now.Before(pair.Leaf.NotAfter) {
		return nil
	}
	return &pair
}

func (k keyring) due(host string, now time.Time) bool {
	return k.usable(currentKey, host, now.Add(renewBefore)) == nil
}

// serving picks the certificate to present, from a keyring that is not due.
func (k keyring) serving(host string, now time.Time) *tls.Certificate {
	current, previous := k.usable(currentKey, host, now), k.usable(previousKey, host, now)
	if previous != nil && now.Before(current.Leaf.NotBefore.Add(clockSkew+introduction)) {
		return previous
	}
	return current
}

// trusted gives the certificates that the API server must accept, without their keys.
func (k keyring) trusted(host string, now time.Time) []byte {
	var certificates []byte
	for _, entry := range []string{currentKey, previousKey} {
		if pair := k.usable(entry, host, now); pair != nil {
			certificates = append(certificates, encode("CERTIFICATE", pair.Leaf.Raw)...)
		}
	}
	return certificates
}

// renewed returns a keyring with a new certificate, and the current one as the previous.
func (k keyring) renewed(host string, now time.Time) (keyring, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: fmt.Sprintf("convoy-webhook@%d", now.Unix())},
		DNSNames:    []string{host},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return keyring{
		currentKey:  append(encode("CERTIFICATE", certificate), encode("PRIVATE KEY", private)...),
		previousKey: k[currentKey],
	}, nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
