package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

const ruledStation = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {upstreams: [{name: ils, mcp: {url: %q}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: renew}, spec: {station: desk, cognitive: {objective: renew},
  guards: [{check: $now.Year() > 2020 and $args.days < 30, message: "closed on $($now.Format('2006-01-02'))"}],
  kinds: [{name: renewal}], submit: [{name: renew, tool: renew, args: {book: $item.book, member: $caller.id}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: peek}, spec: {station: desk, cognitive: {objective: peek},
  invoke: {tool: renew, args: {book: $args.title}}}}
`

func startRuled(t *testing.T, flags ...string) *running {
	type renewal struct {
		Book   string `json:"book"`
		Member string `json:"member"`
		Days   int    `json:"days"`
	}
	library := mcp.NewServer(&mcp.Implementation{Name: "library"}, nil)
	mcp.AddTool(library, &mcp.Tool{Name: "renew"}, func(context.Context, *mcp.CallToolRequest, renewal) (*mcp.CallToolResult, any, error) {
		return nil, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return library }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(server.Close)
	return startRunWith(t, fmt.Sprintf(ruledStation, server.URL), flags...)
}

func TestRunStartsTheRulesClockAtAGivenTime(t *testing.T) {
	r := startRuled(t, "--now", "2019-05-15T09:00:00Z")
	r.Expect(r.call("a", "renew", map[string]any{"book": "b", "days": 3})).To(HaveField("Refusal.Message", "closed on 2019-05-15"))
}

func TestASkillTakesTheArgumentsThatItReadsFromItsTool(t *testing.T) {
	r := startRuled(t)
	r.Expect(r.call("a", "renew", map[string]any{"days": 3})).To(HaveField("Refusal.Message", HaveSuffix("missing property 'book'")))
	r.Expect(r.call("a", "renew", map[string]any{"book": "b", "days": "3"})).To(HaveField("Refusal", BeNil()))
	r.Eventually(r.output).Should(gbytes.Say(`skill=peek reason=InputNeeded problem="the skill needs an input, because it reads the argument \\"title\\"`))
	r.Expect(string(r.output.Contents())).NotTo(ContainSubstring("skill=renew"))
}
