// R objects to the values of ops, and back.
#pragma once

#include "api/value.h"
#include "bridge/r.h"

namespace qt::bridge {

// The result may borrow the object's memory.
ops::Value from_r(SEXP object);
// The same, for an object that will not stay protected.
ops::Value from_r_copying(SEXP object);
SEXP to_r(const ops::Value& value);

// A tensor on the memory of an R vector, which is in column order.
Tensor borrow(void* data, const Shape& shape, DType dtype);

}  // namespace qt::bridge
