package compiler_test

import (
	"strings"
	"testing"
)

func TestApprovalsAndLimitsThatCouldNeverWork(t *testing.T) {
	const write = "kinds: [{name: visa}], submit: [{name: ask, tool: ask}], "
	for spec, want := range map[string]string{
		"invoke: {tool: a}, approval: {profiles: [manager]}":               "Invalid spec.approval",
		"invoke: {tool: a}, limits: [{max: 1, per: 1h}]":                   "Invalid spec.limits",
		"kinds: [{name: visa}], limits: [{max: 1, per: 1h}]":               "Invalid spec.limits",
		write + "approval: {profiles: []}":                                 "Invalid spec.approval.profiles",
		write + "approval: {profiles: [boss]}":                             "UnknownProfile spec.approval.profiles[0]",
		write + "approval: {profiles: [manager], when: $lookup.a}":         "ExpressionInvalid spec.approval.when",
		write + "approval: {profiles: [manager], expiresAfter: 0s}":        "Invalid spec.approval.expiresAfter",
		write + "limits: [{max: 0, per: 1h}]":                              "Invalid spec.limits[0].max",
		write + "limits: [{max: 1, per: 0s}]":                              "Invalid spec.limits[0].per",
		write + "limits: [{max: 1, per: 1h, key: caller.id}]":              "Invalid spec.limits[0].key",
		write + "limits: [{max: 1, per: 1h, key: $response.id}]":           "ExpressionInvalid spec.limits[0].key",
		write + "guards: [{check: '1 +', message: m, enforcement: audit}]": "ExpressionInvalid spec.guards[0].check",
		write + "guards: [{check: 'true', message: m, enforcement: warn}]": "Invalid spec.guards[0].enforcement",
	} {
		result, err := skill(spec).set().Compile()
		var got []string
		for _, refusal := range result.Refusals {
			got = append(got, string(refusal.Code)+" "+refusal.Path)
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%s: got %v, %v, want %s", spec, result.Refusals, err, want)
		}
	}
}
