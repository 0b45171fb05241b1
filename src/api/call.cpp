#include <unordered_map>

#include "api/autocast.h"
#include "api/devices.h"
#include "api/op.h"
#include "api/precision.h"
#include "autograd/record.h"
#include "autograd/views.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "ops/ops.h"
#include "runtime/scoped_value.h"

namespace qt::ops {
namespace {

std::unordered_map<std::string_view, Op>& registry() {
  static std::unordered_map<std::string_view, Op> ops;
  return ops;
}

bool any_requires_grad(const Arguments& arguments) {
  for (const Value& value : arguments.values) {
    const auto* tensor = value.get<Tensor>();
    if (tensor != nullptr && autograd::requires_grad(*tensor)) return true;
  }
  return false;
}

}  // namespace

Family::Family(std::initializer_list<Op> ops) {
  for (const Op& op : ops) registry().emplace(op.name(), op);
}

Value Op::call(const Arguments& arguments) const {
  const size_t expected = arity_ + (kind_ == Kind::factory ? 2 : 0);
  if (arguments.values.size() > expected && !arguments.names[expected].empty()) {
    fail(Fault::unsupported, "there is no argument `", arguments.names[expected], "`.");
  }
  if (arguments.values.size() != expected) {
    fail(Fault::argument, "takes ", counted(static_cast<int64_t>(expected), "argument"), ", and got ",
         length(arguments.values), ".");
  }
  if (kind_ != Kind::factory) return invoke_(function_, arguments);
  const ScopedValue<Device> placing(current_device(), usable_device(Argument(arguments, arity_), current_device()));
  const bool requires_grad = Argument(arguments, arity_ + 1).as<bool>();
  Tensor result = sent_to(*invoke_(function_, arguments).get<Tensor>(), current_device());
  if (requires_grad) autograd::set_requires_grad(result, true);
  return result;
}

Value Op::call_in_place(Arguments& arguments) const {
  const Argument first(arguments, 0);
  if (first.value().get<Tensor>() == nullptr) first.reject("a tensor, to be changed in place");
  const auto target = first.as<Tensor>();
  if (kind_ == Kind::rearrangement) {
    autograd::rearrange_in_place(target, *call(arguments).get<Tensor>());
    return target;
  }
  // The gradient may need the old values.
  const bool recorded = grad_mode() && any_requires_grad(arguments);
  if (recorded) {
    const Tensor before = autograd::with_edge(cpu::copied(target, target.dtype()), autograd::edge_of(target));
    for (Value& value : arguments.values) {
      if (value.get<Tensor>() != nullptr && value.get<Tensor>()->is(target)) value = before;
    }
  }
  const bool direct = kind_ == Kind::single_map && !recorded;
  if (direct) autograd::check_writable(target, false);
  const ScopedValue<Tensor> reusing(cpu::map_target(), direct ? target : Tensor());
  const Tensor result = *call(arguments).get<Tensor>();
  if (direct && result.shares_storage(target)) return target;
  if (result.shape() != target.shape()) {
    fail(Fault::shape, "the result has shape ", result.shape(), ", which does not fit in place of shape ",
         target.shape(), ".");
  }
  if (category(result.dtype()) > category(target.dtype())) {
    fail(Fault::dtype, "the result is ", result.dtype(), ", which cannot be stored in place in a tensor of dtype ",
         target.dtype(), ".");
  }
  warn_if_narrowed(result, target);
  const Tensor fitted = cast(result, target.dtype());
  autograd::write_in_place(target, fitted, [&] { cpu::copy(target, fitted); });
  return target;
}

Value call(std::string_view name, Arguments& arguments) {
  const ScopedValue<Device> placing(current_device(), shared_device(name, arguments));
  autocast(name, arguments);
  auto found = registry().find(name);
  const bool in_place = found == registry().end();
  if (in_place && !name.empty() && name.back() == '_' && !arguments.values.empty())
    found = registry().find(name.substr(0, name.size() - 1));
  if (found == registry().end()) fail(Fault::unsupported, "there is no such operation.");
  Value result = in_place ? found->second.call_in_place(arguments) : found->second.call(arguments);
  warn_of_rounded_operands(name, arguments, result);
  return result;
}

}  // namespace qt::ops
