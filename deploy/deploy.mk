# The image and the release archives. The Makefile includes this.

VERSION ?= $(shell awk '$$1 == "appVersion:" { print $$2 }' deploy/chart/Chart.yaml)
HOST_ARCH := $(shell go env GOHOSTARCH)
# Each platform compiles all of Kubernetes' client again, which takes minutes.
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
ARCHS ?= $(HOST_ARCH)
# A repository, such as registry.example/tack.
PUSH ?=
# So does -trimpath, and therefore the tests do without.
TRIMPATH ?= -trimpath
test-node test-dist: TRIMPATH =

.PHONY: image dist test-dist helm

image: bin/release $(ARCHS:%=bin/linux_%/tack) $(PLUGINS) ## Build the image into bin/image (ARCHS, PUSH, VERSION)
	bin/release -version '$(VERSION)' -out bin/image -plugins '$(PLUGINS)' -push '$(PUSH)' image $(filter %/tack,$^)

dist: bin/release $(PLATFORMS:%=bin/%/tack) $(PLUGINS) ## Build archives, chart, manifests and checksums into dist (PLATFORMS, VERSION)
	rm -rf dist
	tools/helm package deploy/chart --destination dist --version '$(VERSION:v%=%)' --app-version '$(VERSION)'
	for file in tack.yaml tack-agent.yaml; do \
		sed 's|\(registry.example/tack:\)[^"]*|\1$(VERSION)|' deploy/$$file >dist/$$file; \
	done
	bin/release -version '$(VERSION)' -out dist -plugins '$(PLUGINS)' archives $(filter %/tack,$^)

test-dist: ## Check that the binaries of "make dist" and "go install" work without the checkout
	TRIMPATH='$(TRIMPATH)' deploy/test-dist

# The real node has no network to install Helm from.
test-node: image helm

helm:
	@tools/helm version --short

bin/release: FORCE
	go build -o $@ ./host/internal/tools/release

bin/%/tack: FORCE
	CGO_ENABLED=0 GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) \
		go build $(TRIMPATH) -ldflags '-s -w -X tack.dev/tack/host/cli.releaseVersion=$(VERSION)' -o $@ ./cmd/tack
