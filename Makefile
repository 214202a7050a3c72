# The tools live in the user's cache, named after their lists so that checkouts share them.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/millrace
export MILLRACE_CACHE := $(CACHE)
export MILLRACE_ENV := $(CACHE)/env-$(shell cat environment.yml requirements.txt | sha256sum | cut -c1-12)
export PATH := $(MILLRACE_ENV)/bin:$(PATH)
export CCACHE_DIR ?= $(CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true

# release, asan, tsan or fuzz. All but the first build into a folder of that name in build.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))
ifneq ($(PRESET),release)
# A sanitizer sees neither Arrow's own allocator nor the atomics in prebuilt libraries.
export ARROW_DEFAULT_MEMORY_POOL := system
export TSAN_OPTIONS := ignore_noninstrumented_modules=1
endif
CONFIGURED := $(BUILD)/.configured-$(notdir $(MILLRACE_ENV))
JOBS ?= $(shell nproc)
TARGET ?= all
PACKAGING_ENV := $(CACHE)/packaging-$(shell sha256sum packaging/environment.yml | cut -c1-12)
export MILLRACE_PEERS := $(CACHE)/peers-$(shell sha256sum bench/peers/environment.yml | cut -c1-12)
export MILLRACE_PEER_CLASSES := $(abspath $(BUILD))/peer-classes
# For packages, from 1 (fast) to 9 (small).
COMPRESSION ?= 6

.PHONY: build demo test bench conformance soak fuzz package test-installs services lint format shell tools clean

build: $(CONFIGURED)
	@cmake --build $(BUILD) --parallel $(JOBS) --target $(TARGET) >&2

demo: TARGET = millrace
demo: build
	@examples/cricket/demo.sh $(BUILD)/bin/millrace $(BUILD)/demo

test: build
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	MILLRACE_BIN=$(abspath $(BUILD))/bin pytest --numprocesses $(JOBS) --dist loadgroup

# Times Millrace beside its peers, which it installs in the cache. PARTS="nexmark sdk" does less.
REPEATS ?= 3
SWEEP_SCALE ?= 0.25
bench: TARGET = benchmarks
bench: build $(MILLRACE_PEER_CLASSES)
	@MILLRACE_BIN=$(abspath $(BUILD))/bin python bench/compare.py $(BUILD)/results $(PARTS) \
		--repeats $(REPEATS) --sweep-scale $(SWEEP_SCALE)

# Runs the YAML tests and examples of the apache-beam package, which it installs in the cache.
conformance: TARGET = millrace
conformance: build
	MILLRACE_BIN=$(abspath $(BUILD))/bin pytest -m long tests/conformance

# Half an hour from Kafka, with random kills. SOAK="--minutes 2" passes flags to it.
soak: TARGET = millrace
soak: build
	python bench/soak.py $(SOAK)

# Runs each of tests/fuzz, or FUZZERS="files values", for FUZZ_SECONDS.
FUZZ_SECONDS ?= 600
fuzz:
	@$(MAKE) --no-print-directory build PRESET=fuzz TARGET=fuzzers
	@scripts/fuzz.sh build/fuzz $(FUZZ_SECONDS) $(FUZZERS)

package: TARGET = millrace-installable
package: build $(PACKAGING_ENV)/.complete
	@PATH="$$PATH:$(PACKAGING_ENV)/bin" python packaging/package.py $(BUILD) $(COMPRESSION)

# Too slow for `make test`: one of them compiles the whole library again.
test-installs: COMPRESSION = 1
test-installs: package
	MILLRACE_BIN=$(abspath $(BUILD))/bin pytest tests/installs

# Runs the servers that the connectors are tested against: all of them, or SERVERS="postgres".
services: $(MILLRACE_ENV)/.complete
	@PYTHONPATH=tests python -m services $(SERVERS)

lint: $(CONFIGURED)
	@scripts/lint.sh $(FILES)

format: $(MILLRACE_ENV)/.complete
	@git ls-files --cached --others --exclude-standard '*.h' '*.cc' | xargs clang-format -i
	@ruff format --quiet

shell: $(MILLRACE_ENV)/.complete
	@$${SHELL:-bash}

# Prints the folder that holds the compiler and libraries.
tools: $(MILLRACE_ENV)/.complete
	@echo $(MILLRACE_ENV)

clean:
	rm -rf build

$(CONFIGURED): $(MILLRACE_ENV)/.complete CMakePresets.json
	@cmake --preset $(PRESET) --fresh --log-level=WARNING >&2
	@touch $@

$(MILLRACE_ENV)/.complete:
	@scripts/setup.sh $(MILLRACE_ENV)

$(PACKAGING_ENV)/.complete:
	@scripts/create_environment.sh packaging/environment.yml $(PACKAGING_ENV)
	@touch $@

$(MILLRACE_PEERS)/.complete:
	@scripts/create_environment.sh bench/peers/environment.yml $(MILLRACE_PEERS)
	@touch $@

$(MILLRACE_PEER_CLASSES): $(wildcard bench/peers/*.java) $(MILLRACE_PEERS)/.complete
	@$(MILLRACE_PEERS)/lib/jvm/bin/javac -proc:none -d $@ $(filter %.java,$^) \
		-cp "$$(echo $(MILLRACE_PEERS)/lib/python3.??/site-packages/pyflink/lib)/*"
	@touch $@
