// While a module is being traced, R is told of every op, and of every use of a tensor as a condition.
#pragma once

#include "api/declaration.h"
#include "bridge/r.h"

namespace qt::bridge {

bool is_tracing();

// `arguments` are those that R gave, and `bound` what the op made of them.
void trace_op(const ops::Declaration& op, const ops::Arguments& bound, SEXP arguments, SEXP result);

// It may raise an R error, so its callers must have nothing to destroy.
void trace_condition(SEXP handle);

}  // namespace qt::bridge
