#include "autograd/views.h"

#include <algorithm>
#include <numeric>

#include "autograd/form_changes.h"
#include "autograd/primitives.h"
#include "autograd/record.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "cpu/map/selection.h"

namespace qt::autograd {
namespace {

// Undefined if the tensor is not a view, or if `data <-` has since moved its base elsewhere.
Tensor base_of(const Tensor& tensor) {
  if (!tensor.autograd()) return {};
  const Tensor& base = tensor.autograd()->base;
  return base.defined() && base.shares_storage(tensor) ? base : Tensor();
}

// Zeroed memory that covers two layouts, which are shifted to start in it.
Tensor zeros_under(Layout& a, Layout& b, DType dtype) {
  if (a.numel() == 0) a.offset = b.offset;
  if (b.numel() == 0) b.offset = a.offset;
  const int64_t start = std::min(a.offset, b.offset);
  a.offset -= start;
  b.offset -= start;
  return cpu::full({std::max(a.offset + a.span(), b.offset + b.span())}, 0, dtype);
}

// Where a view lies in a contiguous tensor of its base's shape, if strides can say.
std::optional<Layout> place_in(const Layout& whole, Layout part) {
  if (!whole.is_contiguous() || part.numel() == 0) return std::nullopt;
  part.offset -= whole.offset;
  if (part.offset < 0 || part.offset + part.span() > whole.numel()) return std::nullopt;
  return part;
}

Tensor zero_region(const Tensor& input, const Layout& whole, const Layout& region) {
  Layout all = whole;
  Layout part = region;
  const Tensor memory = zeros_under(all, part, input.dtype());
  const Tensor result = memory.with_layout(all);
  backend::copy(result, input);
  cpu::fill(memory.with_layout(part), 0);
  return Record("CopySlices", result).wrt(input, [=](In grad) { return zero_region(grad, whole, region); });
}

// The history of a base once a view of it is overwritten.
Tensor with_part_replaced(const Tensor& base, const Layout& part, const Tensor& values) {
  // Where only one of the two is complex, the layouts are compared in real parts.
  if (is_complex(base.dtype()) && !is_complex(values.dtype()))
    return view_as_complex(with_part_replaced(view_as_real(base), part, values));
  if (is_complex(values.dtype()) && !is_complex(base.dtype()))
    return with_part_replaced(base, part.split_in_pairs(), view_as_real(values));
  Tensor result = base.alias();
  const Layout& whole = base.layout();
  const auto node = record_jointly("CopySlices", {result}, {base, values}, {},
                                   [=](const Tensors& grads, const Tensors&, const std::vector<bool>& wanted) {
                                     return Tensors{wanted[0] ? zero_region(grads[0], whole, part) : Tensor(),
                                                    wanted[1] ? restride(grads[0], whole, part) : Tensor()};
                                   });
  if (const std::optional<Layout> place = place_in(whole, part)) {
    node->shortcuts.take_from = [place = *place](In grad) {
      Tensor taken = clone(grad.with_layout(place));
      cpu::fill(grad.with_layout(place), 0);
      return taken;
    };
  }
  return result;
}

// The view's elements, with a history that reads them from the base.
Tensor read_from(const Tensor& base, const Tensor& view) {
  if (is_complex(base.dtype()) && !is_complex(view.dtype())) return read_from(view_as_real(base), view);
  if (is_complex(view.dtype()) && !is_complex(base.dtype())) return view_as_complex(read_from(base, view.as_parts()));
  const auto rule = [whole = base.layout(), part = view.layout()](In grad) { return restride(grad, part, whole); };
  Tensor result = Record("AsStridedBackward0", view.alias()).wrt(base, rule);
  const Edge edge = edge_of(result);
  const std::optional<Layout> place = place_in(base.layout(), view.layout());
  if (edge.node && place && !place->may_overlap())
    edge.node->shortcuts.add_to = [place = *place](In total, In grad) { add_into(total.with_layout(place), grad); };
  return result;
}

void replace_history(const Tensor& tensor, Edge edge) {
  set_edge(tensor, std::move(edge));
  ++state_of(tensor).generation;
}

}  // namespace

Tensor make_view(const Tensor& input, Layout layout) { return make_view(input, input.with_layout(std::move(layout))); }

Tensor make_view(const Tensor& input, Tensor view) {
  if (input.is_literal()) return view.as_literal();
  AutogradState& state = state_of(view);
  const Tensor base = base_of(input);
  state.base = base.defined() ? base : input;
  state.base_generation = state_of(state.base).generation;
  state.made_without_grad = !context().records_gradients || (base.defined() && input.autograd()->made_without_grad);
  return view;
}

Tensor view_by(std::string_view name, const Tensor& input, std::function<Layout(const Layout&)> rearrange) {
  Tensor view = make_view(input, rearrange(input.layout()));
  if (!context().records_gradients || !requires_grad(input)) return view;
  const Layout whole = Layout::contiguous(input.shape());
  const Layout part = rearrange(whole);
  view = Record(name, view).wrt(input, [whole, part](In grad) { return restride(grad, part, whole); });
  if (!part.may_overlap()) edge_of(view).node->shortcuts.view = std::move(rearrange);
  return view;
}

Tensor restride(const Tensor& input, const Layout& from, const Layout& to) {
  Layout written = from;
  Layout read = to;
  const Tensor memory = zeros_under(written, read, input.dtype());
  if (written.may_overlap()) {
    const Tensor places = Tensor::uninitialized(memory.shape(), DType::int64);
    auto* first = places.write<int64_t>();
    std::iota(first, first + places.numel(), 0);
    const Tensor sums = cpu::converted(memory, compute_dtype(input.dtype()));
    cpu::scatter(sums, {written.shape, {{places.with_layout(written)}}}, cpu::converted(input, sums.dtype()), true);
    if (!sums.is(memory)) backend::copy(memory, sums);
  } else {
    backend::copy(memory.with_layout(written), input);
  }
  return Record("AsStridedBackward0", memory.with_layout(read)).wrt(input, [=](In grad) {
    return restride(grad, to, from);
  });
}

void check_writable(const Tensor& target, bool values_require_grad) {
  if (target.layout().may_overlap()) {
    fail(Fault::value,
         "several elements of the tensor share one place in memory, as after expand(). Write into a clone() of it.");
  }
  if (!context().records_gradients) return;
  const Tensor base = base_of(target);
  const Tensor& root = base.defined() ? base : target;
  if (requires_grad(root) && is_leaf(root)) {
    fail(Fault::autograd, base.defined() ? "a view of a leaf" : "a leaf",
         " that requires a gradient cannot be changed in place. Do it inside with(torch$no_grad(), ...).");
  }
  if (!base.defined() || !(values_require_grad || requires_grad(base))) return;
  if (target.autograd()->made_without_grad) {
    fail(Fault::autograd,
         "a view that was made under no_grad cannot be changed in place while gradients are recorded.");
  }
  if (base.layout().may_overlap())
    fail(Fault::autograd, "the view's base has elements that share memory. Write into a clone() of it.");
}

void write_in_place(const Tensor& target, const Tensor& history, FunctionRef<void()> write) {
  if (context().records_gradients && requires_grad(target) && !requires_grad(history)) {
    // The old contents no longer count.
    return write_in_place(target, Record("FillBackward2", target.alias()).constant_in(target), write);
  }
  Edge edge = context().records_gradients ? edge_of(history) : Edge{};
  check_writable(target, edge.node != nullptr);
  write();
  if (!edge.node) return;
  const Tensor base = base_of(target);
  if (base.defined()) {
    replace_history(base, edge_of(with_part_replaced(base, target.layout(), history)));
  } else {
    replace_history(target, std::move(edge));
  }
}

void rearrange_in_place(const Tensor& target, const Tensor& view) {
  if (requires_grad(target) && (is_leaf(target) || !context().records_gradients)) {
    if (context().records_gradients) check_writable(target, false);
    set_data(target, view);
    return;
  }
  Edge edge = edge_of(view);
  target.adopt_data(view);
  ++form_changes;
  state_of(target).grad = {};
  if (edge.node) set_edge(target, std::move(edge));
}

void follow_base(const Tensor& view) {
  AutogradState& state = *view.autograd();
  if (!state.base.defined() || state.made_without_grad || state.base_generation == state.base.autograd()->generation)
    return;
  state.base_generation = state.base.autograd()->generation;
  const Tensor base = base_of(view);
  if (!base.defined()) return;
  const ScopedValue<bool> recording(context().records_gradients, true);
  set_edge(view, edge_of(read_from(base, view)));
}

}  // namespace qt::autograd
