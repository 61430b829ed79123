# Each target installs what it lacks, and says so first. `make help` lists them.
#
#   SCENARIO    names, files or folders; default: every bundled scenario
#   KUBERNETES  the release; default: gatematrix's own
#   ARGS        more flags for `gatematrix run`
#   ARTIFACTS   where the reports go; default: _artifacts

export CGO_ENABLED := 0
export PATH := $(CURDIR)/.bin:$(PATH)

GO_TEST := go test -exec '"$(CURDIR)/.ci/as-root"'
# A test on a cluster mostly waits, so two run to a core.
PARALLEL := -parallel $(shell echo $$((2 * $$(nproc 2>/dev/null || echo 2))))
BENCH := -run '^$$' -bench . -benchtime 1x -p 1 -timeout 3h

.PHONY: help build matrix test known-bugs bench node-image matrix-kind test-kind bench-kind lint
.NOTPARALLEL:

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

build: ## build .bin/gatematrix
	@.ci/deps go
	go build -o .bin/gatematrix ./cmd/gatematrix

matrix: build ## run scenarios on the local provider
	@.ci/deps cluster
	.ci/as-root .bin/gatematrix run --provider local $(addprefix --kubernetes ,$(KUBERNETES)) $(SCENARIO) $(ARGS)

test: ## run all tests, with real clusters
	@.ci/deps go cluster browser actionlint
	$(GO_TEST) $(PARALLEL) -timeout 25m ./...

known-bugs: ## check that real Kubernetes bugs are still caught
	@.ci/deps go cluster
	$(GO_TEST) $(PARALLEL) -tags knownbugs -count=1 -v -timeout 30m -run TestKnownBugs ./cmd/gatematrix

bench: ## measure the speed, on the local provider
	@.ci/deps go cluster
	$(GO_TEST) $(BENCH) ./...

node-image: ## assemble a kind node image without an image registry
	@.ci/deps go
	.ci/as-root .ci/kind/node-image

matrix-kind: build ## run scenarios on kind, with that image
	.ci/as-root .ci/kind/with-engine sh -c 'exec gatematrix run --provider kind --image "$$GATEMATRIX_NODE_IMAGE" "$$@"' - $(SCENARIO) $(ARGS)

test-kind: ## run the kind provider's tests
	@.ci/deps go
	.ci/as-root .ci/kind/with-engine go test -tags kind -count=1 -timeout 20m ./clusters/kind/...

bench-kind: ## measure the speed, on kind
	@.ci/deps go
	.ci/as-root .ci/kind/with-engine go test -tags kind $(BENCH) ./clusters/kind/... ./cmd/gatematrix

lint: ## run golangci-lint, and go vet for Linux and macOS
	@.ci/deps go golangci-lint
	.bin/golangci-lint run --allow-serial-runners ./...
	GOOS=linux go vet -tags kind,knownbugs ./...
	GOOS=darwin go vet -tags kind,knownbugs ./...
