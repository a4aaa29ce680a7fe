//go:build linux

package passthrough_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
)

func TestResourcesAndPromptsPassOnlyAsTheStationListsThem(t *testing.T) {
	t.Parallel()
	g, ctx, library := NewWithT(t), t.Context(), openLibrary(t)
	gateway := serve(t, `{name: down, mcp: {url: "http://127.0.0.1:1", resources: [{uri: "wiki://*"}]}}, {name: library, mcp: {url: "`+library.url+`",
		resources: [{uri: "docs://public/*"}, {uri: "docs://staff/rota", profiles: [staff]}], prompts: [{name: "rem*", profiles: [staff]}]}}`)
	for _, version := range protocols {
		reader, clerk := dial(t, overHTTP(gateway, "reader"), version, nil), dial(t, overHTTP(gateway, "clerk"), version, nil)
		read := func(host *mcp.ClientSession, uri string) string {
			return encode(host.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri}))
		}
		complete := func(host *mcp.ClientSession, ref mcp.CompleteReference) string {
			return encode(host.Complete(ctx, &mcp.CompleteParams{Ref: &ref, Argument: mcp.CompleteParamsArgument{Name: "who", Value: "o"}}))
		}
		g.Expect(encode(reader.ListResources(ctx, nil))).To(And(ContainSubstring("public/hours"), ContainSubstring("ui://"), Not(MatchRegexp("rota|vault"))))
		g.Expect(encode(clerk.ListResources(ctx, nil))).To(And(ContainSubstring("rota"), Not(ContainSubstring("vault"))))
		g.Expect(encode(reader.ListResourceTemplates(ctx, nil))).To(And(ContainSubstring("public/{+page}"), Not(ContainSubstring("vault"))))
		g.Expect(encode(clerk.ListPrompts(ctx, nil))).To(And(ContainSubstring("remind"), Not(ContainSubstring("dismiss"))))
		g.Expect(encode(reader.ListPrompts(ctx, nil))).To(ContainSubstring(`"prompts":[]`))
		g.Expect(reader.InitializeResult().Capabilities.Prompts).To(BeNil())
		g.Expect(clerk.InitializeResult().Capabilities.Prompts).NotTo(BeNil())

		g.Expect(read(reader, "docs://public/a/b")).To(ContainSubstring("text of docs://public/a/b"))
		g.Expect(read(clerk, "docs://staff/rota")).To(ContainSubstring("text of"))
		g.Expect(read(clerk, "wiki://home")).To(ContainSubstring("the tool server refused the connection"))
		g.Expect(encode(clerk.GetPrompt(ctx, &mcp.GetPromptParams{Name: "remind", Arguments: map[string]string{"who": "me"}}))).To(ContainSubstring("remind me"))
		g.Expect(encode(clerk.GetPrompt(ctx, &mcp.GetPromptParams{Name: "remove"}))).To(ContainSubstring("unknown prompt"))
		g.Expect(complete(clerk, mcp.CompleteReference{Type: "ref/prompt", Name: "remind"})).To(ContainSubstring("overdue"))
		g.Expect(complete(reader, mcp.CompleteReference{Type: "ref/resource", URI: "docs://public/{+page}"})).To(ContainSubstring("overdue"))

		before := library.requests.Load()
		for _, uri := range []string{
			"docs://staff/rota", "docs://vault/keys", "docs://public/../vault/keys", "docs://public/%2E%2e/vault/keys", "docs://public/%252e./vault/keys", "docs://public/.%09./vault/keys",
		} {
			g.Expect(read(reader, uri)).To(ContainSubstring("Resource not found"), uri)
		}
		g.Expect(encode(reader.GetPrompt(ctx, &mcp.GetPromptParams{Name: "remind"}))).To(ContainSubstring("unknown prompt"))
		g.Expect(complete(reader, mcp.CompleteReference{Type: "ref/prompt", Name: "remind"})).To(HavePrefix("error"))
		g.Expect(library.requests.Load()).To(Equal(before))
	}
}

func TestAServersInstructionsGoOnlyToCallersOfItsSkills(t *testing.T) {
	t.Parallel()
	g, url := NewWithT(t), openLibrary(t).url
	gateway := serve(t, `{name: library, mcp: {url: "`+url+`"}}, {name: quiet, mcp: {url: "`+url+`", hideInstructions: true}}`,
		`for-staff: profiles: [staff], invoke: {upstream: library, tool: lend}`,
		`for-all: lookups: [{name: loan, upstream: library, tool: lend}], invoke: {upstream: quiet, tool: lend}`)
	for _, version := range protocols {
		g.Eventually(func() string {
			return dial(t, overHTTP(gateway, "clerk"), version, nil).InitializeResult().Instructions
		}, "1m").Should(Equal("Ask for the card first."))
		g.Expect(dial(t, overHTTP(gateway, "reader"), version, nil).InitializeResult().Instructions).To(BeEmpty())
	}
}
