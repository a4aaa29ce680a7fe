# One set of build flags, so that every target shares one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

IMG ?= localhost/convoy:dev
# One or more of amd64 and arm64. Another than the machine's own compiles everything again.
ARCH ?= $(shell go env GOARCH)
# Each OS/ARCH that gets an archive, at the same cost.
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
JOURNEYS ?= 10000
# The last release. What it has stored must open in this build.
RELEASED := c537637153bfb3ba4ba659afc4a293cf2c9b50f5

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/convoy
CONTROL_PLANE := $(CACHE)/controlplane-v1.37.2
KEYCLOAK_VERSION := 26.7.3
KEYCLOAK := $(CACHE)/keycloak-$(KEYCLOAK_VERSION)
CONTROLLER_GEN := $(CACHE)/controller-gen
CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.12.2
CACHED_LINT := $(CACHE)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GOLANGCI_LINT ?= $(CACHED_LINT)
# The linter stores findings with their absolute paths, and under -trimpath every checkout has the same
# cache keys. With a shared cache, it would judge exclusions and nolint comments by another checkout.
export GOLANGCI_LINT_CACHE := $(CACHE)/lint$(CURDIR)

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help test-race test-interop test-credentials test-kits test-browser test-postgres test-upgrade soak test-alerts build demo test lint generate verify lint-workflows dist release deploy e2e bench bench-operator controller-gen

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/convoy
	go build -o bin/convoy ./cmd/convoy

demo: build ## Watch a station govern an agent and earn enforce, with no cluster
	bin/convoy demo

test: $(if $(KUBEBUILDER_ASSETS),,$(CONTROL_PLANE)/etcd $(CONTROL_PLANE)/kube-apiserver) ## Run every test but e2e; builds an API server once, unless KUBEBUILDER_ASSETS names one
	KUBEBUILDER_ASSETS="$(abspath $(or $(KUBEBUILDER_ASSETS),$(CONTROL_PLANE)))" go test ./...

test-race: $(if $(KUBEBUILDER_ASSETS),,$(CONTROL_PLANE)/etcd $(CONTROL_PLANE)/kube-apiserver) ## Run test, apart from the model tests, under the race detector, the gateways that it starts too; needs a C compiler
	KUBEBUILDER_ASSETS="$(abspath $(or $(KUBEBUILDER_ASSETS),$(CONTROL_PLANE)))" CGO_ENABLED=1 GOFLAGS='$(GOFLAGS) -race' go test -timeout 30m $$(go list ./... | grep -v /test/model)

test-postgres: ## Run the tests that use a store on PostgreSQL, whose server must be installed
	hack/with-postgres go test $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/\/storetest[] ]/ && $$1 !~ /storetest/ {print $$1}')

soak: ## Run JOURNEYS journeys over three replicas on PostgreSQL, under faults, and audit the journal
	go test -count=1 -timeout 2h -v -run '^TestSoak$$' ./test/faults -journeys $(JOURNEYS)

test-upgrade: bin/released/convoy ## Run the last release beside this build, on one PostgreSQL; needs the git history
	go test -count=1 -run '^TestAReleasedReplica' ./test/faults -released $(abspath $<)

bin/released/convoy: Makefile
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(RELEASED) | tar -x -C "$$source" && \
		go build -C "$$source" -buildvcs=false -o $(abspath $@) ./cmd/convoy

test-interop: test/interop/node_modules test/interop/python/.venv/installed test/interop/python/sdk1/.venv/installed ## Run Convoy between other people's MCP hosts and servers; needs Chromium, uv, Python 3.11 and Node.js 22.19, or later
	cd test/interop && npm run --silent lint
	cd test/interop/python && . .venv/bin/activate && ruff check && ruff format --check && mypy --exclude sdk1 . && \
		mypy --python-executable sdk1/.venv/bin/python --cache-dir sdk1/.mypy_cache sdk1_server.py
	go test -tags interop -count=1 -parallel 6 ./test/interop

test-credentials: $(KEYCLOAK) ## Run Convoy with Keycloak, a private CA and a proxy; needs Java 17 or later, Maven and Tinyproxy
	go test -tags interop -count=1 ./test/credentials -keycloak $<

$(KEYCLOAK):
	mkdir -p $(CACHE) && download=$$(mktemp -d $(CACHE)/download.XXXXXX) && trap 'rm -rf "$$download"' EXIT && cd "$$download" && \
		mvn --quiet --batch-mode dependency:copy -Dartifact=org.keycloak:keycloak-quarkus-dist:$(KEYCLOAK_VERSION):tar.gz -DoutputDirectory=. && \
		tar -xzf keycloak-*.tar.gz && mv $(@F) $@

test-kits: clients/python/.venv/installed clients/typescript/node_modules ## Check the host kits, and run each from its built package; needs uv, Python 3.11 and Node.js 22.19, or later
	cd clients/python && . .venv/bin/activate && ruff check && ruff format --check && mypy && pytest -q
	cd clients/typescript && npm run --silent lint && npm test --silent
	go test -tags interop -count=1 -parallel 3 ./test/kits

%/.venv/installed: %/requirements*.txt
	cd $(<D) && uv venv --quiet --clear --python python3 && uv pip sync --quiet --python .venv $(<F)
	touch $@

test-browser: test/browser/node_modules ## Drive the console and the widget in Chromium, and check their scripts; needs Node.js 22.19 or later
	cd test/browser && npm run --silent lint
	go test -tags browser -count=1 ./test/browser $(if $(SCREENSHOTS),-screenshots $(abspath $(SCREENSHOTS)))

%/node_modules: %/package-lock.json
	cd $(@D) && npm ci
	touch $@

test-alerts: ## Check the alert rules, with Prometheus's promtool
	promtool check rules config/monitoring/alerts.yaml
	promtool test rules config/monitoring/alerts_test.yaml

lint: $(filter $(CACHED_LINT),$(GOLANGCI_LINT)) ## Run go vet and golangci-lint (GOLANGCI_LINT names one that you have)
	go vet -tags e2e,interop,browser ./...
	$(GOLANGCI_LINT) run --allow-serial-runners --build-tags e2e,interop,browser ./...

lint-workflows: ## Check the GitHub Actions workflows, with actionlint
	actionlint
	actionlint examples/replay/workflow.yaml

# generate_into writes the generated files under the folder $(1).
define generate_into
$(CONTROLLER_GEN) object crd:allowDangerousTypes=true paths=./api/... output:object:dir=$(1)/api/v1alpha1 output:crd:dir=$(1)/config/crd/bases
$(CONTROLLER_GEN) rbac:roleName=convoy-operator paths=./controllers/... output:rbac:dir=$(1)/config/rbac
$(MAKE) build
go run ./hack/reference bin/convoy $(1)/docs
endef

generate: controller-gen ## Write the deep copies, the CRDs, the operator's roles and the reference pages
	$(call generate_into,.)

verify: controller-gen ## Fail if a generated file is out of date
	rm -rf bin/generated
	$(call generate_into,bin/generated)
	@stale=0; for file in $$(cd bin/generated && find . -type f); do diff -u $$file bin/generated/$$file || stale=1; done; \
	rm -rf bin/generated; [ $$stale = 0 ] || { echo 'Generated files are out of date: run make generate.' >&2; exit 1; }

dist: ## Build the image (tagged IMG, for each ARCH), dist/install.yaml, dist/chart, and dist/release with an archive for each of PLATFORMS
	for platform in $(sort $(addprefix linux/,$(ARCH)) $(PLATFORMS)); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -buildvcs=auto -ldflags='-s -w' -o dist/$$platform/ ./cmd/convoy || exit; done
	ln -f dist/linux/$(firstword $(ARCH))/convoy dist/convoy
	go run ./hack/dist -image $(IMG) -dir dist -platforms '$(PLATFORMS)' $(DIST_FLAGS) $(ARCH)

release: ## Run dist for Linux, macOS and Windows
	$(MAKE) dist ARCH='amd64 arm64' PLATFORMS='linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64'

deploy: ## Push the image to IMG, with your Docker credentials, and install it on the current kubeconfig's cluster
	$(if $(filter file,$(origin IMG)),$(error Name an image in your registry: make deploy IMG=registry.example.com/convoy:v1))
	$(MAKE) dist DIST_FLAGS=-push
	kubectl apply -f dist/install.yaml
	kubectl -n convoy-system rollout status deployment/convoy-operator

e2e: build ## Install and uninstall dist on the current kubeconfig's cluster, which must have the image and no station (CONVOY_TEST_POSTGRES: a database)
	go test -tags e2e -count=1 -timeout 25m -v ./test/e2e -ginkgo.v

bench: build ## Measure the gateway beside a reverse proxy, on both stores (BENCH=Upstreams, Scale, Footprint, Replay or Recording for the rest; flags in BENCH_FLAGS)
	CONVOY_TEST_BINARY=$(abspath $(or $(BINARY),bin/convoy)) hack/with-postgres go test -v -run '^$$' -bench '$(or $(BENCH),Gateways)' -benchtime 1x -timeout 60m ./test/bench $(BENCH_FLAGS)

bench-operator: build $(if $(KUBEBUILDER_ASSETS),,$(CONTROL_PLANE)/etcd $(CONTROL_PLANE)/kube-apiserver) ## Measure the operator against a real API server
	KUBEBUILDER_ASSETS="$(abspath $(or $(KUBEBUILDER_ASSETS),$(CONTROL_PLANE)))" go test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 60m ./test/gitops

controller-gen:
	@$(CONTROLLER_GEN) --version 2>/dev/null | grep -qF $(CONTROLLER_GEN_VERSION) || \
		GOBIN=$(CACHE) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(CACHED_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(CONTROL_PLANE)/etcd:
	go build -C hack/controlplane -o $@ go.etcd.io/etcd/server/v3

$(CONTROL_PLANE)/kube-apiserver:
	@echo 'Building kube-apiserver into $(@D). This takes some minutes, once.'
	go build -C hack/controlplane -o $@ k8s.io/kubernetes/cmd/kube-apiserver
