package scaffold

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"convoy.dev/convoy/api/v1alpha1"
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
	// JSON keeps the order of a struct's fields, where the YAML encoders would sort them or ignore their tags.
	var document yaml.Node
	text, err := json.Marshal(spec)
	if err == nil {
		err = yaml.Unmarshal(text, &document)
	}
	if err != nil {
		return Object{}, err
	}
	return NewObject(v1alpha1.KindStation, name, document.Content[0]), restyle(document.Content[0], "")
}

// flowKeys are the keys whose values are short enough for one line.
var flowKeys = []string{"secretKeyRef", "clientSecretRef", "caRef", "command", "scopes"}

// restyle turns a node that was parsed from JSON into YAML as people write it. key is the key that it is the value of.
func restyle(node *yaml.Node, key string) error {
	if node.Tag == "!!str" {
		return node.Encode(YAMLString(node.Value))
	}
	if !slices.Contains(flowKeys, key) {
		node.Style = 0
	}
	for i, child := range node.Content {
		if key = ""; node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		if err := restyle(child, key); err != nil {
			return err
		}
	}
	return nil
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
