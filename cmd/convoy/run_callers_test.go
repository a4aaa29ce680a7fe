package main

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestAnotherCallerKeepsItsGeneratedTokenAcrossReloads(t *testing.T) {
	r := startRun(t, deskStation, "--caller", "on-call")
	r.token = regexp.MustCompile(`CONVOY_TOKEN_ON_CALL=(\S+)`).FindStringSubmatch(string(r.output.Contents()))[1]
	for _, edit := range []struct{ resources, logged string }{
		{strings.Replace(deskStation, "renew my loan", "renew a loan", 1), "Reloaded"},
		{strings.Replace(deskStation, "skill: renew", "skill: missing", 1), "stays in service"},
	} {
		r.save(edit.resources)
		r.Eventually(r.output).Should(gbytes.Say(edit.logged))
		r.Expect(r.call("a", "renew", nil)).To(HaveField("Refusal", BeNil()))
		r.Eventually(r.output).Should(gbytes.Say(`"caller":"on-call"`))
	}
}

func TestRunRefusesCallersThatItCannotAdd(t *testing.T) {
	for _, c := range []struct{ resources, callers, want string }{
		{deskStation, "local", "too much like"},
		{deskStation, "on-call on_call", "too much like"},
		{deskStation, "system:serviceaccount:ops:oncall", "not a valid name"},
		{guardedDesk, "sam", "add the caller to spec.auth.tokens"},
	} {
		args := []string{"-f", "-"}
		for _, caller := range strings.Fields(c.callers) {
			args = append(args, "--caller", caller)
		}
		NewWithT(t).Expect(invoke(t.Context(), newRunCommand(), c.resources, gbytes.NewBuffer(), args...)).To(MatchError(ContainSubstring(c.want)), c.callers)
	}
}
