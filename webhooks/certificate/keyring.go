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
	// clockSkew is how far the API server's clock may be behind the operator's.
	clockSkew = time.Hour
	// propagationDelay is how long a new certificate is in the CA bundle before it is served, so
	// that every API server trusts it by then.
	propagationDelay = 10 * time.Minute

	currentKey  = "current.pem"
	previousKey = "previous.pem"
)

// keyring is the Secret's data: up to two self-signed certificates, each with its key.
type keyring map[string][]byte

// usable returns the entry's certificate, or nil if it is missing, damaged, expired or for another host.
func (k keyring) usable(entry, host string, now time.Time) *tls.Certificate {
	pair, err := tls.X509KeyPair(k[entry], k[entry])
	if err != nil || pair.Leaf.VerifyHostname(host) != nil || !now.Before(pair.Leaf.NotAfter) {
		return nil
	}
	return &pair
}

func (k keyring) needsRenewal(host string, now time.Time) bool {
	return k.usable(currentKey, host, now.Add(renewBefore)) == nil
}

// serving returns the certificate to present. The keyring must not need renewal.
func (k keyring) serving(host string, now time.Time) *tls.Certificate {
	current, previous := k.usable(currentKey, host, now), k.usable(previousKey, host, now)
	if previous != nil && now.Before(current.Leaf.NotBefore.Add(clockSkew+propagationDelay)) {
		return previous
	}
	return current
}

// trusted returns the CA bundle: the certificates that the API server must accept, without their keys.
func (k keyring) trusted(host string, now time.Time) []byte {
	var certificates []byte
	for _, entry := range []string{currentKey, previousKey} {
		if pair := k.usable(entry, host, now); pair != nil {
			certificates = append(certificates, encode("CERTIFICATE", pair.Leaf.Raw)...)
		}
	}
	return certificates
}

// renewed returns a keyring with a new current certificate, in which the old one is the previous one.
func (k keyring) renewed(host string, now time.Time) (keyring, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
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
