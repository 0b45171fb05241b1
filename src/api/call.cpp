#include "api/call.h"

#include "api/autocast.h"
#include "api/devices.h"
#include "api/precision.h"
#include "autograd/primitives.h"
#include "autograd/record.h"
#include "autograd/views.h"
#include "backend/copy.h"
#include "tensor/context.h"

namespace qt::ops {
namespace {

Tensor tensor_from(const Declaration& op, const Arguments& arguments, const Tensor& out = {}) {
  return *op.invoke(arguments, out).get<Tensor>();
}

void refuse_complex(const Arguments& arguments) {
  for (size_t i = 0; i < arguments.values.size(); ++i) {
    if (holds_complex(arguments.values[i]))
      fail(Fault::dtype, "takes no complex numbers, and `", arguments.names[i], "` is complex.");
  }
}

// `device` and `requires_grad` are the last two arguments.
Tensor call_factory(const Declaration& op, const Arguments& arguments) {
  const size_t count = arguments.values.size();
  const ScopedValue<Device> placing(context().device, usable_device(Argument(arguments, count - 2), context().device));
  const bool requires_grad = Argument(arguments, count - 1).as<bool>();
  Tensor result = sent_to(tensor_from(op, arguments), context().device);
  if (requires_grad) autograd::set_requires_grad(result, true);
  return result;
}

// The gradient may need the target's old values, so the op gets a copy of them in its place.
void preserve_old_values(const Tensor& target, Arguments& arguments) {
  const Tensor before = autograd::with_edge(backend::copied(target, target.dtype()), autograd::edge_of(target));
  for (Value& value : arguments.values) {
    if (value.get<Tensor>() != nullptr && value.get<Tensor>()->is(target)) value = before;
  }
}

void store(const Tensor& target, const Tensor& result) {
  if (result.shape() != target.shape()) {
    fail(Fault::shape, "the result has shape ", result.shape(), ", which does not fit in place of shape ",
         target.shape(), ".");
  }
  if (category(result.dtype()) > category(target.dtype())) {
    fail(Fault::dtype, "the result is ", result.dtype(), ", which cannot be stored in place in a tensor of dtype ",
         target.dtype(), ".");
  }
  warn_if_narrowed(result, target);
  const Tensor fitted = autograd::cast(result, target.dtype());
  autograd::write_in_place(target, fitted, [&] { backend::copy(target, fitted); });
}

Tensor call_in_place(const Declaration& op, Arguments& arguments) {
  const Argument first(arguments, 0);
  if (first.value().get<Tensor>() == nullptr) first.reject("a tensor, to be changed in place");
  auto target = first.as<Tensor>();
  if (op.has(kRearranges)) {
    autograd::rearrange_in_place(target, tensor_from(op, arguments));
    return target;
  }
  const bool recorded = context().records_gradients && find_tensor(arguments.values, [](const Tensor& x) {
                                                         return autograd::requires_grad(x);
                                                       }) != nullptr;
  if (recorded) preserve_old_values(target, arguments);
  const bool direct = op.takes_out() && !recorded;
  if (direct) autograd::check_writable(target, false);
  const Tensor result = tensor_from(op, arguments, direct ? target : Tensor());
  if (!direct || !result.shares_storage(target)) store(target, result);
  return target;
}

}  // namespace

Value call(const Declaration& op, Arguments& arguments) {
  op.bind(arguments);
  if (!op.has(kComplex)) refuse_complex(arguments);
  const ScopedValue<Device> placing(context().device, shared_device(op, arguments));
  autocast(op, arguments);
  Value result = op.is_in_place_form() ? call_in_place(op, arguments)
                 : op.has(kFactory)    ? call_factory(op, arguments)
                                       : op.invoke(arguments);
  warn_of_rounded_operands(op, arguments, result);
  return result;
}

}  // namespace qt::ops
