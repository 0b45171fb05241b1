#include "ops/elementwise/unary.h"

#include <algorithm>

namespace qt::ops {
namespace {

Tensor by_saved(std::string_view name, const Tensor& input, const Tensor& values, UnaryRule rule, const Tensor& saved) {
  if (!is_complex(input.dtype())) return Record(name, values).wrt(input, rule, saved);
  return Record(name, values)
      .wrt(
          input, [rule](In grad, In z) { return rule(grad, conj(z)); }, saved);
}

}  // namespace

Tensor by_input(std::string_view name, const Tensor& input, const Tensor& values, UnaryRule rule) {
  return by_saved(name, input, values, rule, input);
}

Tensor by_result(std::string_view name, const Tensor& input, const Tensor& values, UnaryRule rule) {
  return by_saved(name, input, values, rule, values);
}

Tensor ComplexForms::operator()(const Tensor& input) const {
  const DType dtype = input.dtype();
  return visit_complex(dtype, [&](auto zero) {
    using Z = decltype(zero);
    const auto loop = [form = std::get<Form<RealOf<Z>>>(forms_)](void* out, const void* const* in, int64_t count) {
      const Z* first = static_cast<const Z*>(in[0]);
      std::transform(first, first + count, static_cast<Z*>(out), form);
    };
    const int64_t nanoseconds = has_quad_precision(dtype) ? 256 : 32;
    return cpu::run_map(dtype, {input}, {dtype, dtype, loop, nanoseconds});
  });
}

Tensor times_i(const Tensor& z) { return complex(-imag(z), real(z)); }

}  // namespace qt::ops
