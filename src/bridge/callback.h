// R functions that C++ holds.
//
// Holding one keeps it from R's collector. If its environment holds a tensor whose graph holds the
// function, as a hook's usually does, none of them could ever be freed. So between operations the
// hold can be loosened: each tensor handle then keeps the functions that its graph reaches, and
// R's collector sees the whole cycle.
#pragma once

#include <memory>

#include "api/value.h"
#include "bridge/r.h"

namespace qt::bridge {

std::shared_ptr<ops::Callback> hold_function(SEXP function);
int64_t held_functions();

// Does nothing while an operation runs. It also happens by itself after each collection.
void loosen_functions();

// Marks an operation, during which every function is held firmly.
class Operation {
 public:
  Operation();
  ~Operation();
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
};

}  // namespace qt::bridge
