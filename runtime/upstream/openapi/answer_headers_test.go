package openapi_test

import (
	"strings"
	"testing"
)

func TestDeclaredHeadersIncludeNoCredential(t *testing.T) {
	o := operation(t, `/a: {get: {operationId: it, responses: {
    "200": {headers: {X-Total: {}, X-Next-Page-Token: {}, X-Author: {}, X-Remaining-Tokens: {}, Content-Type: {}, X-Pin: {schema: {format: password}}, X-Badge: {}}},
    "201": {headers: {set-cookie: {}, Authorization: {}, WWW-Authenticate: {}, X-Auth: {}, X-Subject-Token: {}, X_Api_Key: {}, X-Next-Access-Token: {}, X-Session-Id: {}}},
    "404": {$ref: "#/nowhere"}, default: {$ref: "#/components/responses/Slow"}}}}
components:
  responses: {Slow: {headers: {RateLimit-Reset: {}, x-total: {}}}}
  securitySchemes: {badge: {type: apiKey, in: header, name: x-badge}}`)
	if got := strings.Join(o.AnswerHeaders, " "); got != "ratelimit-reset x-author x-next-page-token x-remaining-tokens x-total" {
		t.Errorf("got %s", got)
	}
}
