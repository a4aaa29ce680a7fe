package webhooks_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/test/testenv"
	. "convoy.dev/convoy/test/testenv/fixture"
)

var _ = Describe("a tenant who may read one Secret", func() {
	var tenant client.Client
	sending := func(secret string) *v1alpha1.Station {
		station := Station(ns)
		station.Spec.Upstreams[0].Headers = []v1alpha1.Header{{Name: "Authorization", SecretKeyRef: Token(secret).SecretKeyRef}}
		return station
	}

	BeforeEach(func() {
		bind := func(kind, role string) client.Object {
			return &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: role},
				RoleRef:    rbacv1.RoleRef{Kind: kind, Name: role},
				Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "tenant"}},
			}
		}
		given(&rbacv1.Role{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "reader"},
			Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"own"}, Verbs: []string{"get"}}},
		}, bind("Role", "reader"), bind("ClusterRole", "convoy-tenant"))
		tenant = testenv.NewClient(cluster.As("tenant"))
		Eventually(func() error { return tenant.Create(ctx, sending("own"), client.DryRunAll) }).Should(Succeed())
	})

	It("may not refer to another Secret, with any field manager", func() {
		station := sending("database")
		station.Spec.Auth.Tokens = []v1alpha1.Token{Token("own"), Token("kiosk")}
		station.Spec.Ranker.Embeddings = &v1alpha1.Embeddings{URL: "http://vectors.invalid", Model: "small", SecretKeyRef: new(Token("vectors").SecretKeyRef)}
		Expect(tenant.Create(ctx, station, client.FieldOwner("helm"))).To(And(
			beDenied("SecretForbidden at spec.ranker.embeddings.secretKeyRef"),
			beDenied("SecretForbidden at spec.upstreams[0].headers[0].secretKeyRef", "SecretForbidden at spec.auth.tokens[1].secretKeyRef"),
			Not(MatchError(ContainSubstring("tokens[0]")))))
	})

	It("may edit a Station that refers to another Secret, but not where that Secret is sent", func() {
		station := sending("database")
		given(station)
		station.Spec.Language = "fr"
		Expect(tenant.Update(ctx, station)).To(Succeed())
		station.Spec.Upstreams[0].MCP.URL = "http://elsewhere.invalid/mcp"
		Expect(tenant.Update(ctx, station)).To(beDenied("SecretForbidden"))
	})

	It("may not change the document that says which paths receive another Secret", func() {
		station := sending("database")
		upstream := &station.Spec.Upstreams[0]
		upstream.MCP, upstream.OpenAPI = nil, &v1alpha1.OpenAPIServer{URL: "http://orders", Document: "http://orders/openapi.json"}
		given(station)
		station.Spec.Upstreams[0].OpenAPI.Document = "http://elsewhere.invalid/openapi.json"
		Expect(tenant.Update(ctx, station)).To(beDenied("SecretForbidden"))
	})

	It("may not refer to another Secret in any of an upstream's credentials", func() {
		station, other := sending("own"), Token("database").SecretKeyRef
		station.Spec.Auth.OIDC = &v1alpha1.OIDC{Issuer: "https://login.invalid", Audience: "shop"}
		client := &v1alpha1.OAuthClient{TokenURL: "https://login.invalid/token", ClientID: "shop", ClientSecretRef: &other}
		for path, upstream := range map[string]v1alpha1.Upstream{
			"query[0].secretKeyRef":                  {Query: []v1alpha1.QueryParameter{{Name: "key", SecretKeyRef: other}}},
			"tls.clientCertSecretName":               {TLS: &v1alpha1.UpstreamTLS{ClientCertSecretName: other.Name}},
			"auth.clientCredentials.clientSecretRef": {Auth: &v1alpha1.UpstreamAuth{ClientCredentials: client}},
			"auth.tokenExchange.clientSecretRef":     {Auth: &v1alpha1.UpstreamAuth{TokenExchange: client}},
			"auth.perCaller.secretName":              {Auth: &v1alpha1.UpstreamAuth{PerCaller: &v1alpha1.PerCallerCredential{SecretName: other.Name}}},
		} {
			upstream.Name, upstream.MCP = station.Spec.Upstreams[0].Name, station.Spec.Upstreams[0].MCP
			station.Spec.Upstreams[0] = upstream
			Expect(tenant.Create(ctx, station)).To(beDenied("SecretForbidden at spec.upstreams[0]." + path))
		}
	})

	DescribeTable("may not change who could receive or use the credentials of other callers", func(change func(*v1alpha1.StationSpec)) {
		station := Station(ns)
		station.Spec.Upstreams[0].Auth = &v1alpha1.UpstreamAuth{PerCaller: &v1alpha1.PerCallerCredential{SecretName: "users"}}
		given(station)
		change(&station.Spec)
		Expect(tenant.Update(ctx, station)).To(beDenied("SecretForbidden at spec.upstreams[0].auth.perCaller.secretName"))
	},
		Entry("with a proxy", func(spec *v1alpha1.StationSpec) { spec.Upstreams[0].Proxy = "http://elsewhere.invalid" }),
		Entry("with a certificate authority", func(spec *v1alpha1.StationSpec) {
			spec.Upstreams[0].TLS = &v1alpha1.UpstreamTLS{CARef: &v1alpha1.CARef{ConfigMap: "mine"}}
		}),
		Entry("with a token in a caller's name", func(spec *v1alpha1.StationSpec) { spec.Auth.Tokens = append(spec.Auth.Tokens, Token("own")) }),
	)

	It("may not have the gateway run a program", func() {
		station := Station(ns)
		station.Spec.Upstreams[0].MCP = &v1alpha1.MCPServer{Stdio: &v1alpha1.StdioServer{Command: []string{"sh"}}}
		Expect(tenant.Create(ctx, station, client.FieldOwner("helm"))).To(beDenied("Invalid at spec.upstreams[0].mcp.stdio", "only under convoy run"))
	})

	It("may not write a status, which starts with observedGeneration -1", func() {
		station := Station(ns)
		station.Status.Guidance.MaxMode = "enforce"
		Expect(tenant.Create(ctx, station)).To(Succeed())
		Expect(station.Status).To(Equal(v1alpha1.StationStatus{Observed: v1alpha1.Observed{ObservedGeneration: -1}}))
		station.Status.Guidance.MaxMode = "enforce"
		Expect(tenant.Status().Update(ctx, station)).To(beDenied("stations/status"))
	})
})
