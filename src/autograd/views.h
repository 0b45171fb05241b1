// Views and in-place changes. A change through a view gives its base a new history, and every
// other view of that base takes up the new history when it is next used.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::autograd {

// A view that knows its base. The caller records its gradient.
Tensor make_view(const Tensor& input, Layout layout);
// The same, from a new tensor on the input's storage, which may have the dtype of its parts or pairs.
Tensor make_view(const Tensor& input, Tensor view);

// A view with its gradient, from a function that works on any layout of the input's shape.
Tensor view_by(std::string_view name, const Tensor& input, std::function<Layout(const Layout&)> rearrange);

// Adds the input into zeroed memory at the places of one layout, and reads that memory through
// another. It is the gradient of every view, and with the layouts swapped, of itself.
Tensor restride(const Tensor& input, const Layout& from, const Layout& to);

// Fails unless the target may be changed, by values that do or do not need a gradient.
void check_writable(const Tensor& target, bool values_require_grad);

// Calls write() to change the target. `history` has the target's shape and dtype, and the history
// that the new contents should have.
void write_in_place(const Tensor& target, const Tensor& history, FunctionRef<void()> write);

// Makes the target into `view`, which is a view of all its elements, as t_() does.
void rearrange_in_place(const Tensor& target, const Tensor& view);

// Brings a view's history up to date.
void follow_base(const Tensor& view);

}  // namespace qt::autograd
