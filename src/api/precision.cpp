#include "api/precision.h"

#include <algorithm>

#include "cpu/map/search.h"

namespace qt::ops {
namespace {

constexpr auto is_quad = [](const Tensor& tensor) { return tensor.dtype() == DType::float128; };
constexpr auto is_narrow = [](const Tensor& tensor) { return compute_dtype(tensor.dtype()) == DType::float32; };

// These cast, or take only a shape or a history from their other tensors.
bool keeps_operands_apart(std::string_view op) {
  constexpr std::string_view ops[] = {"to",
                                      "type_as",
                                      "copy_",
                                      "quad",
                                      "view_as",
                                      "reshape_as",
                                      "expand_as",
                                      "new_tensor",
                                      "autograd$grad",
                                      "record_function",
                                      "broadcast_tensors"};
  return std::find(std::begin(ops), std::end(ops), op) != std::end(ops);
}

}  // namespace

void warn_of_rounded_operands(std::string_view op, const Arguments& arguments, const Value& result) {
  if (find_tensor(arguments.values, is_quad) == nullptr || find_tensor(arguments.values, is_narrow) == nullptr) return;
  const auto is_dtype = [](const Value& value) { return value.get<DType>() != nullptr; };
  if (keeps_operands_apart(op) || std::any_of(arguments.values.begin(), arguments.values.end(), is_dtype)) return;
  // Other results make no claim to more digits.
  const auto is_claim = [](const Tensor& made) { return is_quad(made) || made.dtype() == DType::boolean; };
  if (find_tensor({result}, is_claim) == nullptr) return;
  const Tensor* rounded = find_tensor(
      arguments.values, [](const Tensor& given) { return is_narrow(given) && cpu::any_visibly_rounded(given); });
  if (rounded == nullptr) return;
  const int digits = (float_format(rounded->dtype()).precision * 3) / 10;
  warn("precision",
       text("a float128 tensor meets ", rounded->dtype(), " values that were rounded to about ", digits,
            " digits, so the result has no more. Make them in float128 from the start, as in quad(mask) / 3",
            " or quad(\"0.1\"). To use them as they are, cast them with quad(), or a module with $quad()."));
}

}  // namespace qt::ops
