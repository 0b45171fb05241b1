#include "ops/elementwise/curves.h"

#include "cpu/map/vectorized.h"

namespace qt::ops {
namespace {

template <class T>
Tensor curve_gradient(cpu::Curve curve, const Tensor& grad, const Tensor& x) {
  const auto loop = [kernel = cpu::curve_loops<T>(curve).gradient](void* out, const void* const* in, int64_t count) {
    kernel(count, static_cast<const T*>(in[0]), static_cast<const T*>(in[1]), static_cast<T*>(out));
  };
  return cpu::run_map(x.dtype(), {grad, x}, {dtype_of<T>(), dtype_of<T>(), loop});
}

}  // namespace

Tensor along_curve(std::string_view name, const Tensor& input, cpu::Curve curve, Formula value, Formula slope) {
  require_floating(input.dtype());
  const DType dtype = input.dtype();
  const Tensor result = dtype == DType::float128  ? value(input.alias())
                        : dtype == DType::float64 ? cpu::run_loop(dtype, cpu::curve_loops<double>(curve).value, input)
                                                  : cpu::run_loop(dtype, cpu::curve_loops<float>(curve).value, input);
  const auto rule = [curve, slope](In grad, In x) {
    if (x.dtype() == DType::float128 || autograd::is_recorded({grad, x})) return grad * slope(widened(x));
    return x.dtype() == DType::float64 ? curve_gradient<double>(curve, grad, x) : curve_gradient<float>(curve, grad, x);
  };
  return Record(name, result).wrt(input, rule, input);
}

}  // namespace qt::ops
