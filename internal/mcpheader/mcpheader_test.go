package mcpheader_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/mcpheader"
)

var params = mcpheader.ParamsOf(map[string]any{"properties": map[string]any{
	"any": true, "to": map[string]any{"properties": map[string]any{"v": map[string]any{"x-mcp-header": "V"}}},
}})

func TestAMirroredArgumentPassesTheCheck(t *testing.T) {
	for value, want := range map[string]string{
		`"eu"`: "eu", `" é\n"`: "=?base64?IMOpCg==?=", `"=?base64?eA==?="`: "=?base64?PT9iYXNlNjQ/ZUE9PT89?=", `42.0`: "42", `-1e3`: "-1000", `false`: "false", `null`: "",
	} {
		g, header, arguments := NewWithT(t), http.Header{}, []byte(`{"to": {"v": `+value+`}}`)
		params.Mirror(header, arguments)
		g.Expect(header.Get("Mcp-Param-V")).To(Equal(want))
		g.Expect(params.Check(header, arguments)).To(Succeed())
		g.Expect(params.Check(http.Header{"Mcp-Param-V": {"=?base64?!?="}}, arguments)).To(MatchError(ContainSubstring("does not match the argument to.v")))
	}
	NewWithT(t).Expect(params.Check(http.Header{"Mcp-Param-V": {"42.0"}}, []byte(`{"to": {"v": 42}}`))).To(Succeed())
}
