#include "api/autocast.h"

#include <algorithm>

#include "autograd/primitives.h"
#include "tensor/context.h"

namespace qt::ops {
namespace {

// The dtype that holds all the floating operands, if they differ. A float128 one promotes the others by itself.
std::optional<DType> widest_of_several(const Tensors& operands) {
  std::optional<DType> widest;
  bool several = false;
  for (const Tensor& operand : operands) {
    if (!is_floating(operand.dtype())) continue;
    several = several || (widest && *widest != operand.dtype());
    widest = promote_types(widest.value_or(operand.dtype()), operand.dtype());
  }
  return several && widest != DType::float128 ? widest : std::nullopt;
}

template <class Visit>
void each_floating(std::vector<Value>& values, const Visit& visit) {
  for (Value& value : values) {
    if (auto* list = std::get_if<List>(&value.content)) each_floating(list->items, visit);
    auto* tensor = std::get_if<Tensor>(&value.content);
    if (tensor != nullptr && is_floating(tensor->dtype())) visit(*tensor);
  }
}

}  // namespace

std::optional<DType> policy_dtype_for(const Declaration& op, const Tensors& operands) {
  const Context& modes = context();
  const std::optional<DType> widest = modes.policy && !modes.autocast() ? widest_of_several(operands) : std::nullopt;
  if (!widest) return std::nullopt;
  if (op.has(kAutocastNarrow | kPolicyNarrow)) return modes.policy;
  return op.has(kAutocastWide | kAutocastWidest | kPolicyWidest) ? widest : std::nullopt;
}

void autocast(const Declaration& op, Arguments& arguments) {
  const std::optional<DType> narrow = context().autocast();
  if (!narrow && !context().policy) return;
  // Complex numbers have no narrow dtype, so the real operands beside them keep theirs too.
  const bool casts = narrow && std::none_of(arguments.values.begin(), arguments.values.end(), holds_complex);
  const Traits traits = casts ? op.traits_for(arguments) : 0;
  if ((traits & (kAutocastNarrow | kAutocastWide)) != 0) {
    const DType dtype = (traits & kAutocastNarrow) != 0 ? *narrow : DType::float32;
    return each_floating(arguments.values, [&](Tensor& tensor) {
      if (compute_dtype(tensor.dtype()) == DType::float32) tensor = autograd::cast(tensor, dtype);
    });
  }
  Tensors operands;
  each_floating(arguments.values, [&](const Tensor& tensor) { operands.push_back(tensor); });
  const auto dtype = (traits & kAutocastWidest) != 0 ? widest_of_several(operands) : policy_dtype_for(op, operands);
  if (dtype) each_floating(arguments.values, [&](Tensor& tensor) { tensor = autograd::cast(tensor, *dtype); });
}

}  // namespace qt::ops
