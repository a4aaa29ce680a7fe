//go:build interop && linux

// Package kits_test installs each host kit from its built package, and plays the model of its framework's agent
// loop against a real gateway. Run it with make test-kits.
package kits_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"convoy.dev/convoy/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	pythonSource     = "../../clients/python"
	typescriptSource = "../../clients/typescript"
)

type kit struct {
	name string
	// host is the path of a program that uses the kit.
	host string
	// packages are installed beside the kit. No other framework is, because each one is optional.
	packages []string
	// extra names the framework among the wheel's extras. It is empty for a TypeScript kit.
	extra string
	// isOpenAI is true for the OpenAI Agents SDK.
	isOpenAI bool
}

var kits = []kit{
	{name: "python-openai-agents", host: pythonSource + "/tests/hosts/openai_agents_host.py", extra: "openai-agents", isOpenAI: true},
	{name: "python-langchain", host: pythonSource + "/tests/hosts/langchain_host.py", extra: "langchain", packages: []string{"langchain-openai"}},
	{name: "python-pydantic-ai", host: pythonSource + "/tests/hosts/pydantic_ai_host.py", extra: "pydantic-ai", packages: []string{"openai", "tiktoken"}},
	{name: "typescript-openai-agents", host: typescriptSource + "/test/hosts/openai-agents.ts", packages: []string{"@openai/agents", "zod"}, isOpenAI: true},
	{name: "typescript-langchain", host: typescriptSource + "/test/hosts/langchain.ts", packages: []string{"langchain", "@langchain/core", "@langchain/langgraph", "@langchain/openai"}},
}

// builtPackages holds the paths of the wheel and the npm tarball.
type builtPackages struct{ wheel, tarball string }

func buildPackages(t *testing.T) builtPackages {
	folder := t.TempDir()
	// With no --wheel, the wheel is built from the source archive, which checks that one too.
	runIn(t, pythonSource, "uv", "build", "--build-constraints", "requirements-dev.txt", "--out-dir", folder)
	runIn(t, typescriptSource, "npm", "pack", "--pack-destination", folder)
	only := func(pattern string) string {
		files, _ := filepath.Glob(filepath.Join(folder, pattern)) // The pattern is well formed.
		if len(files) != 1 {
			t.Fatalf("the build made %v, and not one %s", files, pattern)
		}
		return files[0]
	}
	return builtPackages{only("*.whl"), only("*.tgz")}
}

// install puts the kit and its host in a new folder outside the checkout, and returns the command of the host.
func (k kit) install(t *testing.T, built builtPackages) *exec.Cmd {
	folder := t.TempDir()
	rig.Must(t, os.CopyFS(folder, os.DirFS(filepath.Dir(k.host))))
	interpreter := "node"
	if k.extra != "" {
		interpreter = k.installWheel(t, folder, built.wheel)
	} else {
		k.installTarball(t, folder, built.tarball)
	}
	cmd := exec.Command(interpreter, filepath.Base(k.host))
	cmd.Dir = folder
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false"}
	return cmd
}

func (k kit) installWheel(t *testing.T, folder, wheel string) (python string) {
	python = filepath.Join(folder, ".venv/bin/python")
	runIn(t, folder, "uv", "venv", "--python", "python3")
	runIn(t, pythonSource, "uv", slices.Concat(
		[]string{"pip", "install", "--python", python, "--constraints", "requirements-dev.txt", wheel + "[" + k.extra + "]"}, k.packages)...)
	return python
}

// installTarball makes a project that has the kit's lock file, so that npm installs the locked versions.
func (k kit) installTarball(t *testing.T, folder, tarball string) {
	var manifest struct{ DevDependencies map[string]string }
	rig.Must(t, json.Unmarshal([]byte(readFile(t, typescriptSource+"/package.json")), &manifest))
	maps.DeleteFunc(manifest.DevDependencies, func(name, _ string) bool { return !slices.Contains(k.packages, name) })
	project := encode(rig.Object{"name": "host", "type": "module", "dependencies": manifest.DevDependencies})
	rig.Must(t, os.WriteFile(filepath.Join(folder, "package.json"), []byte(project), 0o600))
	rig.Must(t, os.WriteFile(filepath.Join(folder, "package-lock.json"), []byte(readFile(t, typescriptSource+"/package-lock.json")), 0o600))
	runIn(t, folder, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", tarball)
}

func runIn(t *testing.T, folder, name string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	rig.Must(t, err)
	return string(content)
}

func encode(value any) string {
	text, _ := json.Marshal(value) // The tests encode only plain data.
	return string(text)
}
