# Everything is installed under build/, so none of this needs root.
LIBRARY := $(CURDIR)/build/library
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))
export CCACHE_NOHASHDIR := 1
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# The first build compiles whole folders, which is fastest. Once a C++ source has changed, files are compiled apart.
QUADTORCH_BUILD ?= $(if $(shell test -f src/units/api.o && find src \( -name '*.cpp' -o -name '*.h' \) -newer src/units/api.o)$(wildcard src/api/*.o),files)
# tools/list-objects.sh writes src/units/, in an order of its own.
CXX_FILES = $(filter-out src/units/%,$(shell find src tools tests -name '*.cpp' -o -name '*.h'))

.SUFFIXES:
.PHONY: op-fixtures demo test core-test bench examples-in-quad fixtures install document format lint clean gpu-check cuda-headers check release-check site

demo: install  ## The main job. CSV=path inverts that file instead, and ARGS="skip=2 dec=," goes to read_quad().
	@Rscript inst/scripts/invert.R $(if $(CSV),"$$CSV" $$ARGS)

test: install  ## FILTER=name runs only the test files that match.
	@MAKEFLAGS=-j$(JOBS) Rscript tools/install-missing.R testthat bit64 callr withr --optional mirai Rmpfr reticulate
	@Rscript tools/run-tests.R $(if $(FILTER),"$(FILTER)")

core-test: install  ## The core's own tests, linked with the package's objects and no R.
	@$(MAKE) --no-print-directory -f tools/core.mk BUILD=src QUADTORCH_BUILD=$(QUADTORCH_BUILD) build/core-test
	@build/core-test

bench: install  ## Writes vignettes/benchmarks/*.csv. PEER=path names a conda environment of peers, and ONLY="dense files" picks benchmarks.
	@Rscript tools/bench/run.R $(ONLY)

examples-in-quad: install  ## Runs the examples of base and stats inside in_quad(). ONLY=pattern picks pages.
	@Rscript tools/examples-in-quad.R $(if $(ONLY),"$$ONLY")

check: install  ## R CMD check --as-cran, without the parts that repeat other steps, or the PDF manual.
	@Rscript tools/install-missing.R --all
	R_MAKEVARS_USER="$(CURDIR)/tools/dev.mk" \
	  CHECK_FLAGS="--no-manual --no-tests --no-vignettes" tools/cran-check.sh build/check full

release-check: install  ## All that is too slow for CI. ONLY="asan arm" picks from tools/release/Makefile.
	@$(MAKE) --no-print-directory -j$(JOBS) -f tools/release/Makefile $(ONLY)

site: install
	@Rscript tools/install-missing.R pkgdown
	Rscript tools/site.R

gpu-check:  ## Compares a GPU with our CPU code and with PyTorch. It needs no R.
	@$(MAKE) --no-print-directory -j$(JOBS) -f tools/core.mk build/gpu-check
	@PYTHON="$(or $(PYTHON),python3)" build/gpu-check

cuda-headers:  ## Checks src/cuda/api.h against NVIDIA's headers, in the folder CUDA_INCLUDE.
	$(CXX) -std=c++17 -fsyntax-only -Isrc -isystem "$(CUDA_INCLUDE)" tools/gpu/headers.cpp

install: build/library/quadtorch/DESCRIPTION

# An install that was interrupted leaves its lock behind.
build/library/quadtorch/DESCRIPTION: tools/dev.mk $(shell find DESCRIPTION NAMESPACE R inst man src)
	@mkdir -p "$(LIBRARY)"
	@MAKEFLAGS=-j$(JOBS) Rscript tools/install-missing.R Rcpp RcppEigen BH data.table generics jsonlite rlang zip
	@tools/list-objects.sh
	@echo "Building quadtorch. The first time takes a few minutes."
	@rm -rf "$(LIBRARY)/00LOCK-quadtorch"
	@QUADTORCH_BUILD=$(QUADTORCH_BUILD) R_MAKEVARS_USER="$(CURDIR)/tools/dev.mk" MAKEFLAGS="-s -j$(JOBS)" \
	  R CMD INSTALL --library="$(LIBRARY)" . >build/install.log 2>&1 || { cat build/install.log; exit 1; }
	@touch $@

document: install
	@Rscript tools/install-missing.R roxygen2
	Rscript tools/document.R

format:
	clang-format -i $(CXX_FILES)
	air format .

lint: install
	@Rscript tools/install-missing.R lintr
	@clang-format --dry-run --Werror $(CXX_FILES)
	Rscript tools/lint.R $(JOBS)
	tools/tidy.sh $(JOBS)

clean:
	rm -rf build
	find src \( -name '*.o' -o -name '*.so' -o -name '*.dep' \) -delete

fixtures: install op-fixtures  ## Records PyTorch's answers. PEER names a conda environment with pytorch-cpu, r-base and r-reticulate.
	"$(PEER)/bin/python" tools/fixtures/pytorch-names.py
	"$(PEER)/bin/python" tools/fixtures/record-files.py
	"$(PEER)/bin/python" tools/fixtures/record-checkpoints.py
	"$(PEER)/bin/python" tools/fixtures/record-distributions.py
	"$(PEER)/bin/python" tools/fixtures/record-composites.py
	"$(PEER)/bin/python" tools/fixtures/record-tails.py
	"$(PEER)/bin/python" tools/fixtures/record-digits.py
	"$(PEER)/bin/python" tools/fixtures/record-pt2.py tests/testthat/fixtures/pt2
	cp tests/testthat/fixtures/pt2/resnet.pt2 inst/extdata
	"$(PEER)/bin/python" tools/fixtures/record-special.py
	"$(PEER)/bin/python" tools/fixtures/record-complex-functions.py
	Rscript tools/fixtures/check-files.R "$(PEER)/bin/python"
	R_LIBS= LD_LIBRARY_PATH="$(PEER)/lib" RETICULATE_PYTHON="$(PEER)/bin/python" "$(PEER)/bin/Rscript" tools/fixtures/record-autocast.R

op-fixtures:
	R_LIBS= LD_LIBRARY_PATH="$(PEER)/lib" RETICULATE_PYTHON="$(PEER)/bin/python" "$(PEER)/bin/Rscript" tools/fixtures/record-ops.R
	R_LIBS= LD_LIBRARY_PATH="$(PEER)/lib" RETICULATE_PYTHON="$(PEER)/bin/python" "$(PEER)/bin/Rscript" tools/fixtures/record-attention.R
	R_LIBS= LD_LIBRARY_PATH="$(PEER)/lib" RETICULATE_PYTHON="$(PEER)/bin/python" "$(PEER)/bin/Rscript" tools/fixtures/record-schedules.R
