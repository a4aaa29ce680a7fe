package main

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

const guardedDesk = `{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: renew}, spec: {station: desk, cognitive: {objective: renew},
  kinds: [{name: renewal}], guards: [{check: 'true', message: never}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {auth: {anonymous: true, tokens: [
  {name: ana, secretKeyRef: {name: callers, key: ana}},
  {name: bob, secretKeyRef: {name: callers, key: bob}}]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: callers}, stringData: {ana: of-ana, bob: of-bob, sam: of-sam}}
`

// admitted returns the known tokens that pass authentication. "nobody" stands for sending no token.
func (r *running) admitted() string {
	var admitted []string
	for _, token := range []string{"of-ana", "of-bob", "of-sam", "rotated", "caller", "nobody"} {
		request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.mcpURL, strings.NewReader("{}"))
		r.Expect(err).NotTo(HaveOccurred())
		if token != "nobody" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(response.Body.Close()).To(Succeed())
		if response.StatusCode != http.StatusUnauthorized {
			admitted = append(admitted, token)
		}
	}
	return strings.Join(admitted, " ")
}

func TestRunAdmitsOnlyCallersOfBothAuthsWhileTheStationIsBroken(t *testing.T) {
	r := startRunWith(t, guardedDesk)
	const refused, unparsed = "check: 'true ==',", "check: 'true,"
	bobToSam := []string{"name: bob", "name: sam", "key: bob", "key: sam"}
	for _, c := range []struct {
		name, check string
		edits       []string
		want        string
	}{
		{"a caller is replaced", refused, bobToSam, "of-ana nobody"},
		{"the Station cannot be parsed either", refused, []string{"{auth:", "{{auth:"}, "of-ana nobody"},
		{"the auth is put back", refused, nil, "of-ana of-bob nobody"},
		{"an earlier document has a syntax error", unparsed, bobToSam, "of-ana nobody"},
		{"anonymous is removed", refused, []string{"anonymous: true, ", ""}, "of-ana of-bob"},
		{"a token gets another caller's name", refused, []string{"name: bob", "name: root"}, "of-ana nobody"},
		{"a token is rotated", refused, []string{"of-bob", "rotated"}, "of-ana rotated nobody"},
		{"the Secret cannot be parsed", refused, []string{"stringData: {", "stringData: {{"}, "of-ana rotated nobody"},
		{"only a token's key is removed", "check: 'true',", []string{"bob: of-bob, ", ""}, "of-ana nobody"},
		{"the Secret is removed", refused, []string{"kind: Secret", "kind: ConfigMap"}, "nobody"},
		{"the auth is removed", refused, []string{"{auth:", "{x:"}, ""},
	} {
		r.save(strings.NewReplacer(append(c.edits, "check: 'true',", c.check)...).Replace(guardedDesk))
		r.Eventually(r.output).Should(gbytes.Say("stays in service"), c.name)
		r.Expect(r.admitted()).To(Equal(c.want), c.name)
	}

	r.save(strings.NewReplacer(bobToSam...).Replace(guardedDesk))
	r.Eventually(r.output).Should(gbytes.Say("Reloaded"))
	r.Expect(r.admitted()).To(Equal("of-ana of-sam nobody"))
}
