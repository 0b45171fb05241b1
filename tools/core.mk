# Builds all of src/ but the bridge, with no R. HEADERS says where Eigen and Boost are, if R does not have them.
BUILD ?= build/core
HEADERS ?= $(shell Rscript -e 'for (p in c("RcppEigen", "BH")) for (d in Filter(nzchar, system.file("include", package = p))) cat(" -isystem", d)' 2>/dev/null) -isystem /usr/include/eigen3
FLAGS := -std=c++17 -O2 -Wall -Wextra -Isrc $(HEADERS)
include src/Makevars
CORE := $(addprefix $(BUILD)/,$(filter-out init.o bridge/% units/bridge%,$(OBJECTS)))

$(BUILD)/core-test.exe build/core-test: tests/cpp/core_test.cpp $(CORE)
	@$(CXX) $(FLAGS) -o $@ $^ -pthread $(LDFLAGS)

build/gpu-check: tools/gpu/check.cpp $(CORE)
	@$(CXX) $(FLAGS) -o $@ $^ -pthread -ldl

$(BUILD)/units/ops_%.o $(BUILD)/units/autograd.o: FLAGS += $(UPPER_FLAGS)
$(BUILD)/%.o: src/%.cpp
	@mkdir -p $(@D)
	@$(CXX) $(FLAGS) -MMD -MP -c -o $@ $<

-include $(CORE:.o=.d)
