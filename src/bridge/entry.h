// The functions that R calls.
#pragma once

#include <optional>

#include "bridge/r.h"
#include "runtime/error.h"

namespace qt::bridge {

// .External(C_call, name, arguments...): runs an op.
SEXP call_op(SEXP call);

// In a handler, gives the exception as an error of ours, or nothing if it must go on, as a jump of R's must.
std::optional<Error> caught_error();

// Gives the core R's interrupts and random seeds.
void connect_core();

}  // namespace qt::bridge
