SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory

WASM := GOOS=wasip1 GOARCH=wasm CGO_ENABLED=0
PLUGINS := $(patsubst plugins/%/,bin/plugins/%.wasm,$(wildcard plugins/*/))

# $(call having,REGEXP,FOLDER) lists the packages with a line that starts so.
having = $(sort $(dir $(shell grep -rlE --include='*.go' '^$(1)' $(2))))
# Packages that compile to WebAssembly. Patterns alone would skip those in testdata.
GUEST = ./abi/... ./builtin/... ./plugins/... ./examples/... $(call having,//go:wasmexport,./host)

PKG ?= ./...
TESTFLAGS ?=
BENCH ?= Decision|Plan
ROWS ?=
SCENES ?=
BENCHFLAGS ?=
FUZZTIME ?= 30s
SEEDS ?= 20000
FROM ?= 0
# The oldest Kubernetes that the README claims.
OLDEST ?= 1.32.3
# Property tests try the same cases on every run. 0 picks a new seed.
RAPID_SEED ?= 1

.PHONY: help build plugins test build-race test-race soak test-oldest test-node lint vet generate verify api-baseline bench bench-cluster fuzz demo cluster clean FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: bin/tack ## Build bin/tack

plugins: $(PLUGINS) ## Build each plugin into bin/plugins/NAME.wasm

# Tests run other programs, whose changes Go's test cache cannot see: -count=1.
# The vet target checks more than go test would, so that need not do it again.
# Go's default -p already allows one package, and so one cluster, for each core.
TEST = RAPID_SEED=$(RAPID_SEED) go test -vet=off -count=1 -timeout=20m $(TESTFLAGS)

RACED := ./host/internal/plugin/sandbox/... ./host/internal/rollout/strategy ./host/internal/controller/...
# Their tests that are slow for size alone, which shows no race that a small test does not.
LARGE := FiveHundred|SwapsLeave|GoProgramIsTold|OneReconcileAtATime|AnyFleet|AnyHistory|WhateverHappens|NoPluginOrAccident

# CI sets LEAVE_RACED, so that no test runs here and again in test-race. Only the
# runaways do, as the race detector needs their limits widened.
test: bin/cluster ## Install what the tests need and run them (PKG, TESTFLAGS)
	bin/cluster -install-only
ifdef LEAVE_RACED
	$(TEST) $$(go list $(PKG) | grep -vxF "$$(go list $(RACED))")
	$(TEST) -run '$(LARGE)|Runaways' $(RACED)
else
	$(TEST) $(PKG)
endif

build-race test-race: PKG = $(RACED)

# The race detector needs cgo, and compiles every dependency again. This does that, and links nothing.
build-race:
	CGO_ENABLED=1 go list -race -export -deps -test $(PKG) >/dev/null

test-race: bin/cluster ## Run the sandbox's, catalog's and controllers' tests with the race detector (PKG, TESTFLAGS)
	bin/cluster -install-only
	CGO_ENABLED=1 $(TEST) -race -skip '$(LARGE)' $(PKG)

soak: ## Play seeded histories of faults in memory (SEEDS, FROM)
	go test -vet=off -count=1 -timeout=0 -v -run EveryHistory ./host/internal/testing/faults -seeds=$(SEEDS) -from=$(FROM)

test-oldest: PKG = ./host/internal/testing/e2e/versions
test-oldest: export TACK_KUBERNETES = $(OLDEST)
test-oldest: bin/cluster ## Take each kind through its life on the oldest Kubernetes (OLDEST, PKG, TESTFLAGS)
	bin/cluster -install-only
	$(TEST) $(PKG)

test-node: bin/tack plugins ## Run the tests on a real kubelet, as root on Linux (TESTFLAGS)
	go test -vet=off -tags=realnode -count=1 -timeout=15m -parallel=16 $(TESTFLAGS) ./host/internal/testing/realnode/...

# The unused linter does not know that //go:wasmexport uses a function.
lint: vet ## Run go vet and golangci-lint, on native and WebAssembly code
	tools/golangci-lint run ./...
	$(WASM) tools/golangci-lint run --tests=false --disable=unused $(GUEST)

# A guest package's tests run on the host, and go vet can leave them out only
# when it is given files.
vet: ## Run only go vet
	go vet -tags=realnode ./...
	$(WASM) go list -f '{{range .GoFiles}}{{$$.Dir}}/{{.}} {{end}}' $(GUEST) | sed -e 's|$(CURDIR)/||g' -e 's/ $$//' | \
		$(WASM) xargs -L 1 go vet

generate: ## Regenerate deep copies, CRDs, manifests and reference pages
	go generate ./...

verify: ## Fail if formatting, go.mod or a generated file is out of date, or the API breaks
	@tools/verify

api-baseline: ## Record the public Go API and the CRDs as what later builds must keep
	go run ./host/internal/tools/apicheck -record

bench: PKG = $(call having,func Benchmark,.)
bench: ## Time plugin decisions and controller plans (PKG, BENCH)
	go test -vet=off -p 1 -timeout=30m -run '^$$' -bench '$(BENCH)' $(PKG)

BENCH_PLUGINS = bin/plugins/zone-by-zone.wasm bin/host/internal/tools/benchcluster/testdata/spinner.wasm
bench-cluster: bin/benchcluster bin/tack $(BENCH_PLUGINS) ## Measure the manager beside Kubernetes' controllers (ROWS, BENCHFLAGS)
	@bin/benchcluster -rows '$(ROWS)' $(BENCHFLAGS)

# By default Go spends up to a minute shrinking each input that reaches new code.
fuzz: PKG = $(call having,func Fuzz,.)
fuzz: ## Run each fuzz target in turn (PKG, FUZZTIME)
	@go test -list '^Fuzz' $(PKG) | \
		awk '/^Fuzz/ { names[n++] = $$1 } /^ok/ { while (n) print $$2, names[--n] } /^FAIL/ { print > "/dev/stderr" }' | \
		while read -r package name; do \
			echo "$$package: $$name"; \
			go test -vet=off -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$$package" </dev/null; \
		done

# These two are what a newcomer waits for, so they compile as CI does.
demo cluster: export CGO_ENABLED = 0
demo cluster: export GOFLAGS := $(shell go env GOFLAGS) $(shell cat tools/quick-flags)

DEMO_PLUGINS = $(patsubst %,bin/plugins/%.wasm,zone-by-zone spot-ratio leader-last waves) bin/examples/spin.wasm
demo: ## Watch plugins steer a rollout on a local cluster (SCENES)
	@tools/compile ./cmd/tack ./host/internal/tools/demo
	@echo "Compiling the demo's plugins to WebAssembly"
	@$(MAKE) -s -j2 $(DEMO_PLUGINS)
	@bin/demo $$(tr , ' ' <<<'$(SCENES)')

cluster: ## Run a local cluster with Tack until Ctrl-C
	@tools/compile ./cmd/tack ./host/internal/tools/cluster
	@echo "Compiling the plugins to WebAssembly"
	@$(MAKE) -s -j2 plugins
	@bin/cluster

clean: ## Remove bin and dist
	rm -rf bin dist

include deploy/deploy.mk

# Go knows better than make what is out of date, so it is always asked.
bin/tack: FORCE
	go build -o $@ ./cmd/tack

bin/benchcluster bin/cluster: bin/%: FORCE
	go build -o $@ ./host/internal/tools/$*

# With the flags of 'tack plugin build', so the digest is the same and tests reuse the work.
bin/%.wasm: FORCE
	$(WASM) go build -buildmode=c-shared -buildvcs=false -trimpath -o $@ ./$*
