// A tensor in R is one external pointer. It protects an ALTREP raw vector whose contents, made on
// demand, are the tensor's stored bytes, and its tag is the package's namespace. So serialize()
// writes the data, unserialize() loads the package, and the handle revives on first use.
#pragma once

#include "bridge/r.h"
#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::bridge {

void register_handle_classes(DllInfo* dll);

SEXP wrap_tensor(const Tensor& tensor);
// For a tensor of one element: an R logical, which `if` accepts, that carries the handle.
SEXP wrap_truth(const Tensor& tensor);
// For an object of the tensor class.
Tensor unwrap_tensor(SEXP object);

// A truth value that R has copied or reloaded is a plain logical. This brings it up to date.
void refresh_truth(SEXP object);

// Has each live handle keep one R object alive, in place of the one that it kept before.
void make_handles_keep(FunctionRef<SEXP(const Tensor&)> object_for);

// Drops the bytes made for the last serialize(). Call it whenever a tensor may change.
void forget_stored_bytes();

}  // namespace qt::bridge
