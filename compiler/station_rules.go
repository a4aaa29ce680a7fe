package compiler

import (
	"net/netip"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"convoy.dev/convoy/api/v1alpha1"
)

func serviceName(s *station) {
	if len(validation.IsDNS1035Label(s.plan.Name)) > 0 {
		s.at.objectName().refuse(Invalid, ScopeObject, "%q is not a valid name for the station's Service: "+
			"use at most 63 lower-case letters, digits and hyphens, start with a letter, and end with a letter or a digit", s.plan.Name)
	}
}

func duplicateStationNames(s *station) {
	refuseDuplicates(s.at, "upstreams", s.spec.Upstreams, func(u v1alpha1.Upstream) string { return u.Name })
	refuseDuplicates(s.at, "ruleSets", s.spec.RuleSets, func(r v1alpha1.RuleSet) string { return r.Name })
	refuseDuplicates(s.at, "profiles", s.spec.Profiles, func(p v1alpha1.Profile) string { return p.Name })
	refuseDuplicates(s.at.field("auth"), "tokens", s.spec.Auth.Tokens, func(t v1alpha1.Token) string { return t.Name })
	refuseDuplicates(s.at.field("selection"), "parts", s.spec.Selection.Parts, func(p v1alpha1.Part) string { return p.Name })
}

func embeddingsURL(s *station) {
	if server := s.spec.Ranker.Embeddings; server != nil {
		checkURL(s.at.field("ranker.embeddings.url"), server.URL, "http://embedder:8080/v1/embeddings")
	}
}

// publicURL refuses characters that would break the URLs built from it, or the header that quotes them.
func publicURL(s *station) {
	at, written := s.at.field("publicURL"), s.spec.PublicURL
	switch {
	case written == "":
	case strings.ContainsFunc(written, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`?#"\`, r) }):
		at.refuse(Invalid, ScopeObject, "the gateway adds paths to this URL, so it must not have a query, fragment or unescaped character: "+
			"write one such as https://agents.example.com/canteen")
	default:
		checkURL(at, written, "https://agents.example.com/canteen")
	}
}

// issuerURL prevents the issuer's signing keys from being fetched over the internet without TLS.
func issuerURL(s *station) {
	if s.spec.Auth.OIDC == nil {
		return
	}
	checkSecureURL(s.at.field("auth.oidc.issuer"), s.spec.Auth.OIDC.Issuer, "https://login.example.com", "replace the issuer's keys and forge tokens")
	if proxy := s.spec.Auth.OIDC.Proxy; proxy != "" {
		checkURL(s.at.field("auth.oidc.proxy"), proxy, "http://egress:3128")
	}
}

// checkSecureURL is like checkURL, but also refuses http across the internet. risk says what an attacker could do.
func checkSecureURL(at location, written, example, risk string) {
	if address, err := url.Parse(written); err == nil && address.Scheme == "http" && address.User == nil && !isInternal(address.Hostname()) {
		at.refuse(Invalid, ScopeObject, "over http, anyone on the network path could %s: use the issuer's https URL", risk)
		return
	}
	checkURL(at, written, example)
}

func isInternal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".svc.cluster.local")
}

// checkURL refuses an invalid URL. Its messages never quote the URL, which may contain a password.
func checkURL(at location, written, example string) {
	switch address, err := url.Parse(written); {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		at.refuse(Invalid, ScopeObject, "this is not an http or https URL, so it could not be called: write one such as %s", example)
	case address.User != nil:
		at.refuse(Invalid, ScopeObject, "the URL contains credentials, which anyone who can read the Station would see: put them in a Secret")
	}
}

func zeroDurations(s *station) {
	check := func(at location, duration metav1.Duration, consequence string) {
		if duration.Duration <= 0 {
			at.refuse(Invalid, ScopeObject, "with a duration of zero, %s: set a longer duration, or omit it to use the default", consequence)
		}
	}
	for i, upstream := range s.spec.Upstreams {
		check(s.at.entry("upstreams", i).field("timeout"), upstream.Timeout, "every call would time out")
	}
	check(s.at.field("rooms.idleTimeout"), s.spec.Rooms.IdleTimeout, "a room would expire between two calls")
	check(s.at.field("audit.retention"), s.spec.Audit.Retention, "the log would keep nothing")
	check(s.at.field("calibration.settleAfter"), s.spec.Calibration.SettleAfter, "a conversation would count as finished after each call")
	check(s.at.field("calibration.retention"), s.spec.Calibration.Retention, "no evidence would be kept")
	if server := s.spec.Ranker.Embeddings; server != nil {
		check(s.at.field("ranker.embeddings.timeout"), server.Timeout, "no request would be ranked")
	}
}

func anonymousToken(s *station) {
	for i, token := range s.spec.Auth.Tokens {
		if s.spec.Auth.Anonymous && token.Name == "anonymous" {
			s.at.field("auth").entry("tokens", i).field("name").refuse(Invalid, ScopeObject,
				`"anonymous" is the caller name of every request without a token, so anyone could access this token's rooms: rename the token`)
		}
	}
}

func callerNamespaces(s *station) {
	if s.spec.Auth.ServiceAccounts == nil {
		return
	}
	for i, namespace := range s.spec.Auth.ServiceAccounts.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			s.at.field("auth.serviceAccounts").entry("namespaces", i).refuse(Invalid, ScopeObject,
				"%q is not a valid namespace name, so it would match no caller: list each namespace by its full name", namespace)
		}
	}
}

func emptyVolume(s *station) {
	if volume := s.spec.Storage.Volume; volume != nil && volume.Size != nil && volume.Size.Sign() <= 0 {
		s.at.field("storage.volume.size").refuse(Invalid, ScopeObject, "the volume size must be greater than zero: set a size such as 1Gi")
	}
}

func twoStores(s *station) {
	if s.spec.Storage.Volume != nil && s.spec.Storage.Postgres != nil {
		s.at.field("storage").refuse(Invalid, ScopeObject, "a station has only one store: set volume or postgres, not both")
	}
}

func unsharedStore(s *station) {
	if s.spec.Runtime.Replicas > 1 && s.spec.Storage.Postgres == nil && !s.at.hasSchemaErrorIn("storage") {
		s.at.field("runtime.replicas").refuse(Invalid, ScopeObject,
			"%d replicas must see the same rooms and limits, but cannot share a volume: set storage.postgres, or use 1 replica", s.spec.Runtime.Replicas)
	}
}

func thresholds(s *station) {
	at, guidance := s.at.field("guidance"), s.spec.Guidance
	isScore := func(name string, value float64) bool {
		valid := 0 < value && value <= 1
		if !valid {
			at.field(name).refuse(Thresholds, ScopeObject, "%s is %v, but a score is a probability: use a number greater than 0 and at most 1", name, value)
		}
		return valid && !at.hasSchemaErrorIn(name)
	}
	suggest, enforce := isScore("suggest", guidance.Suggest), isScore("enforce", guidance.Enforce)
	if suggest && enforce && guidance.Suggest > guidance.Enforce {
		at.field("suggest").refuse(Thresholds, ScopeObject,
			"suggest (%v) is greater than enforce (%v), so a playbook would be opened at a score too low to suggest it: lower suggest, or raise enforce",
			guidance.Suggest, guidance.Enforce)
	}
	if margin := guidance.Margin; margin != nil && (*margin < 0 || *margin > 1) {
		at.field("margin").refuse(Thresholds, ScopeObject, "margin is %v, but it is the difference between two scores: use a number from 0 to 1", *margin)
	}
}
