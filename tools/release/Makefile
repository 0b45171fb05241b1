# The checks that are too slow for CI. `make release-check` runs them from the repository's root, on Debian.
OUT := $(CURDIR)/build/release
CURRENT_R := $(OUT)/current-r
FUZZ_SECONDS ?= 600
CCACHE := $(shell command -v ccache)
export CCACHE_NOHASHDIR := 1

CHECKS := cran cran-current installs clang arm windows asan tsan torture sweep faults fuzz pytorch
.PHONY: all $(CHECKS) library-asan library-tsan
all: $(CHECKS)
	@echo "Passed: $(CHECKS)"

# The check -----------------------------------------------------------------------------------------------------------

cran:
	tools/cran-check.sh $(OUT)/cran full bare

$(CURRENT_R)/bin/R:
	micromamba create -y -q -p $(CURRENT_R) -c conda-forge r-base compilers mpfr gmp libpng libuv zlib pkg-config python numpy

# Every package comes from CRAN, so that it is current. Only ours needs to be fast.
cran-current: $(CURRENT_R)/bin/R
	printf '%sFLAGS = -O0 -fpic -I$(CURRENT_R)/include\n' C CXX CXX17 CXX20 > $(OUT)/unoptimized.mk
	R_LIBS= R_MAKEVARS_USER=$(OUT)/unoptimized.mk micromamba run -p $(CURRENT_R) Rscript tools/install-missing.R --all
	R_LIBS= RETICULATE_PYTHON=$(CURRENT_R)/bin/python micromamba run -p $(CURRENT_R) \
	  tools/cran-check.sh $(OUT)/cran-current full bare

installs:
	tools/release/installs.sh

# Other compilers and platforms ---------------------------------------------------------------------------------------

# $(call core_test,name,compiler,linker flags,runner). The upper layers are left unoptimized, for time.
core_test = $(MAKE) --no-print-directory -f tools/core.mk BUILD=$(OUT)/$1 CXX="$(CCACHE) $2" LDFLAGS="$3" UPPER_FLAGS=-O0 \
  $(OUT)/$1/core-test.exe && $4 $(OUT)/$1/core-test.exe

arm:
	+$(call core_test,arm,aarch64-linux-gnu-g++ -Werror,-static,qemu-aarch64)

# Debian keeps Boost among its own headers, which must come last.
windows:
	+$(call core_test,windows,x86_64-w64-mingw32-g++-posix -Werror -idirafter /usr/include,-static,WINEDEBUG=-all WINEPREFIX=$(OUT)/wine wine)

# $(call build_package,name,compiler,flags,more Makevars) installs into $(OUT)/name, from a copy that has no objects.
define build_package
	rm -rf $(OUT)/$1 && mkdir -p $(OUT)/$1/source
	git ls-files -co --exclude-standard DESCRIPTION NAMESPACE R inst man src | xargs cp --parents -t $(OUT)/$1/source
	printf 'CXX17 = $(CCACHE) $2\nCXX17FLAGS = $3\nCLINK_CPPFLAGS := $$(subst -I,-isystem ,$$(CLINK_CPPFLAGS))\n' > $(OUT)/$1/Makevars
	echo '$4' >> $(OUT)/$1/Makevars
	+R_MAKEVARS_USER=$(OUT)/$1/Makevars R CMD INSTALL --no-test-load -l $(OUT)/$1 $(OUT)/$1/source > $(OUT)/$1/log 2>&1 || \
	  { cat $(OUT)/$1/log; exit 1; }
endef

clang:
	$(call build_package,clang,clang++ -stdlib=libc++,-O2 -Wall -Wextra -pedantic -Werror)
	R_LIBS=$(OUT)/clang:$(R_LIBS) Rscript tools/run-tests.R

# Models from PyTorch and back ----------------------------------------------------------------------------------------

PEER ?= $(OUT)/peer
$(OUT)/peer/bin/python:
	micromamba create -y -q -p $(OUT)/peer -c conda-forge python=3.12 pytorch-cpu safetensors

pytorch: $(PEER)/bin/python
	rm -rf $(OUT)/pytorch && mkdir -p $(OUT)/pytorch/trip
	$< tools/release/pytorch.py export $(OUT)/pytorch/trip
	Rscript tools/release/pytorch-trip.R $(OUT)/pytorch/trip
	$< tools/release/pytorch.py compare $(OUT)/pytorch/trip
	Rscript tools/release/pytorch-cases.R $(OUT)/pytorch/cases
	$< tools/release/pytorch.py compare $(OUT)/pytorch/cases

# No crash, no loss ---------------------------------------------------------------------------------------------------

# R itself is not built with the sanitizers, so their runtimes are loaded first, and R's own leaks are not counted.
# The cli package cancels its timer thread on exit, which TSan does not survive, so that thread is not started.
sanitized = LD_PRELOAD="$(shell g++ -print-file-name=lib$1.so) libstdc++.so.6" R_LIBS=$(OUT)/$1:$(R_LIBS) CLI_NO_THREAD=1 \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
  TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1:ignore_noninstrumented_modules=1

# The upper layers are most of the compiling, and little of the running.
QUICK := units/ops_%.o units/autograd.o units/bridge.o: CXX17FLAGS += -O0

library-asan:
	$(call build_package,asan,g++ -fsanitize=address -fsanitize=undefined -fsanitize=float-cast-overflow,-O1 -g1 -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS,$(QUICK))

library-tsan:
	$(call build_package,tsan,g++ -fsanitize=thread,-O1 -g1,$(QUICK))

asan: library-asan
	$(call sanitized,asan) Rscript tools/run-tests.R

# TSan's own memory keeps growing, past 20 GB in one process, so each file gets a new one. test-ops.R takes 8 GB.
tsan: library-tsan
	for name in $(patsubst tests/testthat/test-%.R,%,$(wildcard tests/testthat/test-*.R)); do \
	  $(call sanitized,tsan) Rscript tools/run-tests.R "^$$name\$$" || exit 1; done

torture sweep:
	Rscript tools/release/$@.R

faults:
	mkdir -p $(OUT) && $(CXX) -std=c++17 -O1 -shared -fPIC -o $(OUT)/faults.so tools/release/faults.cpp
	LD_PRELOAD=$(OUT)/faults.so Rscript tools/release/faults.R $(OUT)/faults.so

PARSERS := npy safetensors text tensor einsum pickle checkpoint pt2 archive
fuzz: $(PARSERS:%=fuzz-%)
fuzz-%: library-asan
	$(call sanitized,asan) Rscript tools/release/fuzz.R $* $(FUZZ_SECONDS) $(OUT)/fuzz-$*.input
