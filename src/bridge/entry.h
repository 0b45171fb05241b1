// The functions that R calls.
#pragma once

#include "bridge/r.h"

namespace qt::bridge {

// .External(C_call, name, arguments...): runs an op.
SEXP call_op(SEXP call);

// Gives the core R's interrupts and random seeds.
void connect_core();

}  // namespace qt::bridge
