# The usual tasks, over CMake. Each installs the Debian or Ubuntu packages that it lacks.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
SOFTCUDA ?= ../shared/softcuda/run

# $(call cmake_build,package groups,CMake options)
define cmake_build
	@scripts/install-packages $(1)
	cmake -S . -B $(BUILD) -G Ninja $(2) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

CTEST = ctest --test-dir $(BUILD) --verbose --no-tests=error

.NOTPARALLEL:
.PHONY: all run bench install tests test test-full test-softcuda gpu-bundle gpu-rehearsal lint sanitize clean

all:
	$(call cmake_build,build,-DFLAG_TESTS=OFF)

run: all
	$(BUILD)/flag compare chol --html $(BUILD)/chol.html
	@echo "The plot is in $(abspath $(BUILD))/chol.html"

# BENCH picks tables and cases, such as BENCH="speed --op chol"; see flag_bench --help.
bench: all
	@scripts/with-openblas $(BUILD) $(BUILD)/flag_bench $(BENCH)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

tests:
	$(call cmake_build,build test,-DFLAG_TESTS=ON)

test: tests
	$(CTEST)

test-full: tests
	FLAG_TEST_FULL=1 $(CTEST)

test-softcuda: tests
	@if [ ! -x $(SOFTCUDA) ]; then echo "[SKIP] test-softcuda: $(SOFTCUDA) is not there"; \
	elif [ ! -e $(BUILD)/lib/flamegpu/cublas.so ]; then echo "[SKIP] test-softcuda: this build has no CUDA"; \
	else FLAG_TEST_BACKENDS=cublas SOFTCUDA_JOBS=$(JOBS) $(SOFTCUDA) $(CTEST) --label-regex backends; fi

gpu-bundle: tests
	@scripts/with-openblas $(BUILD) true
	scripts/gpu-bundle/pack $(BUILD) $(BUILD)/openblas/lib

gpu-rehearsal: gpu-bundle
	SOFTCUDA_JOBS=$(JOBS) scripts/gpu-bundle/rehearse $(BUILD)/flamegpu-gpu.tar.gz $(SOFTCUDA)

lint: tests
	@scripts/install-packages lint
	JOBS=$(JOBS) scripts/lint $(BUILD) $(FILES)

# Criterion notices a leak only if it aborts the case. Tests of running out of memory need the null.
sanitize: export ASAN_OPTIONS = abort_on_error=1:allocator_may_return_null=1
sanitize: export UBSAN_OPTIONS = abort_on_error=1:print_stacktrace=1
sanitize:
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS="$(CMAKE_FLAGS) -DFLAG_SANITIZE=address,undefined \
	  -DFLAG_CUDA=OFF -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1'"

clean:
	rm -rf $(BUILD) $(BUILD)-sanitize
