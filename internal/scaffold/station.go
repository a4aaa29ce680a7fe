package scaffold

import (
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/yamldoc"
)

func (d *Draft) station(name string, server Server) (Object, error) {
	up := *server.Settings.DeepCopy()
	switch up.Name = name; {
	case server.Document != "":
		up.OpenAPI = &v1alpha1.OpenAPIServer{URL: server.URL, Document: server.Document}
	case up.MCP == nil:
		up.MCP = &v1alpha1.MCPServer{URL: server.URL}
	default:
		up.MCP.URL = server.URL
	}
	spec := v1alpha1.StationSpec{Upstreams: []v1alpha1.Upstream{up}, Auth: v1alpha1.Auth{OIDC: server.OIDC}, Rooms: v1alpha1.Rooms{Fallback: v1alpha1.FallbackStateless}}
	d.noteMissingObjects(&spec)
	// These are the keys whose values are short enough for one line.
	document, err := yamldoc.FromValue(spec, "secretKeyRef", "clientSecretRef", "caRef", "command", "scopes")
	return NewObject(v1alpha1.KindStation, name, document), err
}

// noteMissingObjects says how to create the Secrets and the ConfigMap that the station refers to.
func (d *Draft) noteMissingObjects(spec *v1alpha1.StationSpec) {
	up := spec.Upstreams[0]
	var commands []string
	for _, use := range spec.SecretUses() {
		if use.Ref.Key != "" && commands == nil { // The values with a key all go in one Secret.
			commands = []string{"kubectl create secret generic " + use.Ref.Name}
		}
		if use.Ref.Key != "" {
			commands[0] += " --from-literal=" + use.Ref.Key + "=VALUE"
		}
	}
	if up.Auth != nil && up.Auth.PerCaller != nil {
		commands = append(commands, "kubectl create secret generic "+up.Auth.PerCaller.SecretName+" --from-literal=CALLER=VALUE ...")
	}
	if ref := up.CARef(); ref != nil {
		commands = append(commands, "kubectl create configmap "+ref.ConfigMap+" --from-file="+ref.Key+"=FILE")
	}
	if up.TLS != nil && up.TLS.ClientCertSecretName != "" {
		commands = append(commands, "kubectl create secret tls "+up.TLS.ClientCertSecretName+" --cert=FILE --key=FILE")
	}
	if len(commands) > 0 {
		d.note("The station includes no credential and no certificate. Create what it refers to:\n  %s\n"+
			"For convoy run, add --dry-run=client -o yaml, and pass each resulting file with -f too.", strings.Join(commands, "\n  "))
	}
}
