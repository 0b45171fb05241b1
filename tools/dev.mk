# R reads this as the user's Makevars in `make install`. It makes rebuilds incremental.
CXX17 := $(shell command -v ccache) $(CXX17)
CXX17FLAGS += -MMD -MP -MF $(@:.o=.dep) -g1 -Wall -Wextra -Wno-cast-function-type
CLINK_CPPFLAGS := $(subst -I,-isystem ,$(CLINK_CPPFLAGS))
.DEFAULT_GOAL := all
-include $(OBJECTS:.o=.dep)
# R CMD check would take these flags, in its log, for those of the package.
.SILENT:
