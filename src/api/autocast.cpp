#include "api/autocast.h"

#include <unordered_set>

#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

using Names = std::unordered_set<std::string_view>;
using Setting = std::optional<DType>;

Setting cpu_dtype;
Setting cuda_dtype;
// The compute dtype of the layer that is running, if it has a policy.
Setting policy_dtype;

const Setting& narrow_dtype() { return current_device().is_cpu() ? cpu_dtype : cuda_dtype; }

bool is_product(std::string_view name) {
  static const Names products{"matmul",
                              "mm",
                              "bmm",
                              "addmm",
                              "linalg$multi_dot",
                              "nn$functional$linear",
                              "nn$functional$conv1d",
                              "nn$functional$conv2d",
                              "nn$functional$conv_transpose2d",
                              "nn$functional$scaled_dot_product_attention",
                              "nn$functional$kan"};
  return products.count(name) > 0;
}

bool is_delicate(std::string_view name) {
  static const Names delicate{
      "prod", "quantile", "cdist", "trace",    "solve",          "inverse",          "pinverse",
      "det",  "logdet",   "svd",   "cholesky", "cholesky_solve", "cholesky_inverse", "triangular_solve"};
  return delicate.count(name) > 0 || name.rfind("linalg$", 0) == 0;
}

// Whether an argument is one of these strings.
bool is_one_of(const Arguments& arguments, size_t index, const Names& choices) {
  const auto* text = index < arguments.values.size() ? arguments.values[index].get<Strings>() : nullptr;
  return text != nullptr && text->items.size() == 1 && choices.count(text->items.front()) > 0;
}

// The number that is the second argument, or else 0.
Quad second_number(const Arguments& arguments) {
  const auto* number = arguments.values.size() > 1 ? arguments.values[1].get<Scalar>() : nullptr;
  return number != nullptr ? number->value() : Quad(0);
}

// Whether this call of linalg$norm or linalg$matrix_norm needs singular values.
bool is_spectral_norm(const Arguments& arguments) {
  if (is_one_of(arguments, 1, {"nuc"})) return true;
  if ((second_number(arguments) != 2 && second_number(arguments) != -2) || arguments.values.size() < 3) return false;
  const auto dims = Argument(arguments, 2).as<std::optional<Dims>>();
  return (dims ? length(*dims) : Argument(arguments, 0).as<Operand>().rank()) == 2;
}

// After PyTorch's lists for the CPU, and the ops that it builds from those. Losses widen by themselves.
Setting autocast_dtype_for(std::string_view name, const Arguments& arguments) {
  const auto wide_if = [](bool condition) { return condition ? Setting(DType::float32) : std::nullopt; };
  if (is_product(name)) return narrow_dtype();
  if (name == "einsum" || name == "tensordot" || name == "inner")
    return contraction_is_product(name, arguments) ? narrow_dtype() : std::nullopt;
  if (name == "nn$functional$pad") return wide_if(is_one_of(arguments, 2, {"reflect", "replicate"}));
  if (name == "linalg$norm" || name == "linalg$matrix_norm") return wide_if(is_spectral_norm(arguments));
  if (name == "linalg$matrix_power")
    return second_number(arguments) > 1 ? narrow_dtype() : wide_if(second_number(arguments) < 0);
  return wide_if(is_delicate(name) && name != "linalg$vector_norm" && name != "linalg$matrix_exp");
}

// The dtype that holds all the floating operands, if they differ. A float128 one promotes the others by itself.
Setting widest_of_several(const Tensors& operands) {
  Setting widest;
  bool several = false;
  for (const Tensor& operand : operands) {
    if (!is_floating(operand.dtype())) continue;
    several = several || (widest && *widest != operand.dtype());
    widest = promote_types(widest.value_or(operand.dtype()), operand.dtype());
  }
  return several && widest != DType::float128 ? widest : std::nullopt;
}

// A layer's buffers keep their dtype under a policy, so that they lose nothing as they are updated. The ops that would
// refuse them beside operands in the compute dtype are given one dtype.
Setting policy_dtype_for(std::string_view name, const Tensors& operands) {
  static const Names narrowed{"dot", "mv", "tensordot", "inner", "cross", "nn$functional$scaled_cosine"};
  static const Names widened{"index_add", "index_copy", "scatter", "scatter_add", "meshgrid"};
  const Setting widest = policy_dtype && !narrow_dtype() ? widest_of_several(operands) : std::nullopt;
  if (!widest) return std::nullopt;
  if (is_product(name) || narrowed.count(name) > 0) return policy_dtype;
  return is_delicate(name) || widened.count(name) > 0 ? widest : std::nullopt;
}

template <class Visit>
void each_floating(std::vector<Value>& values, const Visit& visit) {
  for (Value& value : values) {
    if (auto* list = std::get_if<List>(&value.content)) each_floating(list->items, visit);
    auto* tensor = std::get_if<Tensor>(&value.content);
    if (tensor != nullptr && is_floating(tensor->dtype())) visit(*tensor);
  }
}

Value as_value(const Setting& setting) { return setting ? Value(*setting) : Value(); }
Setting& setting_for(const std::string& device_type) { return device_type == "cpu" ? cpu_dtype : cuda_dtype; }

// Each setter returns the setting before.
const Family kAutocast{
    {"autocast_dtype", +[](const std::string& device_type) { return as_value(setting_for(device_type)); }},
    {"set_autocast", +[](const std::string& device_type,
                         Setting dtype) { return as_value(std::exchange(setting_for(device_type), dtype)); }},
    {"set_policy_dtype", +[](Setting dtype) { return as_value(std::exchange(policy_dtype, dtype)); }},
    {"policy_operand_dtype",
     +[](const std::string& name, const Tensors& operands) { return as_value(policy_dtype_for(name, operands)); }}};

}  // namespace

void autocast(std::string_view name, Arguments& arguments) {
  if (!narrow_dtype() && !policy_dtype) return;
  if (const Setting dtype = narrow_dtype() ? autocast_dtype_for(name, arguments) : std::nullopt) {
    each_floating(arguments.values, [&](Tensor& tensor) {
      if (compute_dtype(tensor.dtype()) == DType::float32) tensor = cast(tensor, *dtype);
    });
    return;
  }
  Tensors operands;
  each_floating(arguments.values, [&](const Tensor& tensor) { operands.push_back(tensor); });
  // PyTorch's autocasting promotes the operands of this op, as it does those of cat and stack.
  const Setting dtype = name == "index_copy" ? widest_of_several(operands) : policy_dtype_for(name, operands);
  if (dtype) each_floating(arguments.values, [&](Tensor& tensor) { tensor = cast(tensor, *dtype); });
}

}  // namespace qt::ops
