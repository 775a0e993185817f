# The usual tasks, over CMake. Each installs the Debian or Ubuntu packages that it lacks.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

# $(call cmake_build,package groups,CMake options)
define cmake_build
	@scripts/install-packages $(1)
	cmake -S . -B $(BUILD) -G Ninja $(2) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

CTEST = ctest --test-dir $(BUILD) --verbose --no-tests=error

.PHONY: all run tests test clean

all:
	$(call cmake_build,build,-DFLAG_TESTS=OFF)

run: all
	$(BUILD)/flag compare chol --html $(BUILD)/chol.html
	@echo "The plot is in $(abspath $(BUILD))/chol.html"

tests:
	$(call cmake_build,build test,-DFLAG_TESTS=ON)

test: tests
	$(CTEST)

clean:
	rm -rf $(BUILD)
