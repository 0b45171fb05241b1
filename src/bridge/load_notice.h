// An empty raw vector that calls warn_of_lost_blocks() when it is unserialized. R code has no hook for that moment.
#pragma once

#include "bridge/r.h"

namespace qt::bridge {

void register_load_notice(DllInfo* dll);
SEXP load_notice(SEXP call);

}  // namespace qt::bridge
