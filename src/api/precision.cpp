#include "api/precision.h"

#include <algorithm>

#include "cpu/map/search.h"

namespace qt::ops {
namespace {

constexpr auto is_quad = [](const Tensor& tensor) { return has_quad_precision(tensor.dtype()); };
constexpr auto is_narrow = [](const Tensor& tensor) {
  return real_dtype(compute_dtype(tensor.dtype())) == DType::float32;
};

}  // namespace

void warn_if_narrowed(const Tensor& source, const Tensor& target) {
  if (!is_quad(source) || source.is_literal() || is_quad(target)) return;
  warn("narrowing", text(source.dtype(), " values are rounded to ", target.dtype(),
                         " to fit the tensor that they are written into."));
}

void warn_of_rounded_operands(const Declaration& op, const Arguments& arguments, const Value& result) {
  if (find_tensor(arguments.values, is_quad) == nullptr || find_tensor(arguments.values, is_narrow) == nullptr) return;
  const auto is_dtype = [](const Value& value) { return value.get<DType>() != nullptr; };
  if (op.has(kKeepsDTypesApart) || std::any_of(arguments.values.begin(), arguments.values.end(), is_dtype)) return;
  // Other results make no claim to more digits.
  const auto is_claim = [](const Tensor& made) { return is_quad(made) || made.dtype() == DType::boolean; };
  const auto* single = result.get<Tensor>();
  const auto* parts = result.get<List>();
  if (single != nullptr ? !is_claim(*single) : parts == nullptr || find_tensor(parts->items, is_claim) == nullptr)
    return;
  const Tensor* rounded = find_tensor(arguments.values, [](const Tensor& given) {
    return is_narrow(given) && cpu::any_visibly_rounded(is_complex(given.dtype()) ? given.as_parts() : given);
  });
  if (rounded == nullptr) return;
  const int digits = (float_format(rounded->dtype()).precision * 3) / 10;
  warn("precision",
       text("a float128 tensor meets ", rounded->dtype(), " values that were rounded to about ", digits,
            " digits, so the result has no more. Make them in float128 from the start, as in quad(mask) / 3",
            " or quad(\"0.1\"). To use them as they are, cast them with quad(), or a module with $quad()."));
}

}  // namespace qt::ops
