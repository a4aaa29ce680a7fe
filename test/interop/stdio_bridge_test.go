//go:build interop && linux

package interop_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/test/rig"
)

func readBridgeExample(t *testing.T, file string) string {
	text, err := os.ReadFile("../../examples/stdio-bridge/" + file)
	rig.Must(t, err)
	return string(text)
}

func TestTheBridgeExampleGivesEachRoomItsOwnProcess(t *testing.T) {
	t.Parallel()
	var deployment appsv1.Deployment
	var service corev1.Service
	documents := strings.Split(readBridgeExample(t, "bridge.yaml"), "\n---\n")
	for i, object := range []any{&deployment, &service, &networkingv1.NetworkPolicy{}} {
		rig.Must(t, yaml.UnmarshalStrict([]byte(documents[i]), object))
	}
	address := runContainer(t, deployment.Spec.Template.Spec.Containers[0])
	station := edit(t, readBridgeExample(t, "station.yaml"), fmt.Sprintf("//%s:%d/", service.Name, service.Spec.Ports[0].Port), "//"+address+"/")
	url := serve(t, station, nil)
	awaitSchemas(t, dial(t, url), "think")
	const think = `think {"thought": "tea", "thoughtNumber": 1, "totalThoughts": 3, "nextThoughtNeeded": true}`
	playInRooms(t, statelessProtocol, url, []step{
		{"a", think, `"thoughtHistoryLength":1`},
		{"a", think, `"thoughtHistoryLength":2`},
		{"b", think, `"thoughtHistoryLength":1`},
		{"a", think, `"thoughtHistoryLength":3`},
	})
}

// runContainer runs a container's command on a free port, and waits for its readiness probe.
func runContainer(t *testing.T, container corev1.Container) (address string) {
	if !container.Stdin {
		t.Error("the container has no input, but the command is tested with one")
	}
	address = rig.Address(t)
	_, port, _ := net.SplitHostPort(address)
	line := edit(t, strings.Join(container.Command, "\n"), "="+strconv.Itoa(int(container.Ports[0].ContainerPort)), "="+port)
	cmd := command(t, container.Command[0], strings.Split(line, "\n")[1:]...)
	loopback, err := filepath.Abs("loopback.ts")
	rig.Must(t, err)
	// Offline, npx fails unless package.json has the versions that the example names.
	cmd.Env = append(cmd.Env, "npm_config_offline=true", "npm_config_update_notifier=false", "NODE_OPTIONS=--import="+strconv.Quote(loopback))
	start(t, cmd)
	awaitHTTP(t, "http://"+address+container.ReadinessProbe.HTTPGet.Path, "200 OK")
	return address
}
