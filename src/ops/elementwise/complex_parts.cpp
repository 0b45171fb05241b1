// Complex numbers from their parts, the way back, and conjugates.
#include "api/op.h"
#include "cpu/map/map.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

void require_complex(const Tensor& input) {
  if (!is_complex(input.dtype())) fail(Fault::dtype, "needs a complex tensor, not ", input.dtype(), ".");
}

Tensor checked_imag(const Tensor& input) {
  require_complex(input);
  return imag(input);
}

Tensor checked_view_as_real(const Tensor& input) {
  require_complex(input);
  return view_as_real(input);
}

Tensor checked_view_as_complex(const Tensor& input) {
  if (real_dtype(complex_dtype(input.dtype())) != input.dtype())
    fail(Fault::dtype, "needs float32, float64 or float128, not ", input.dtype(), ".");
  if (input.rank() == 0 || input.size(-1) != 2)
    fail(Fault::shape, "needs a last dim of size 2, not the shape ", input.shape(), ".");
  if (!input.layout().holds_pairs()) {
    fail(Fault::shape, "each pair must lie together at an even place in memory, and the strides are ",
         input.layout().strides, " from offset ", input.layout().offset, ". Use a clone() of the tensor.");
  }
  return view_as_complex(input);
}

template <Tensor (*Part)(In)>
void set_part(const Tensor& input, const Operand& value) {
  assign(Part(input), value);
}

Tensor adjoint(const Tensor& input) {
  require_dims(input, 2);
  return mH(input);
}

Tensor matrix_adjoint(const Tensor& input) {
  if (input.rank() != 2) fail(Fault::shape, "needs a matrix, not the shape ", input.shape(), ". For a batch, use mH.");
  return mH(input);
}

}  // namespace

Tensor complex(const Operand& re, const Operand& im) {
  const DType dtype = complex_dtype(result_type({re, im}));
  const auto pair = [](auto x, auto y) { return Complex<decltype(x)>(x, y); };
  const Tensor result =
      visit_floating(real_dtype(dtype), [&](auto zero) { return cpu::map_as<decltype(zero)>(dtype, pair, re, im); });
  return Record("ComplexBackward0", result).wrt(re, real).wrt(im, imag);
}

Tensor conj(const Tensor& input) {
  if (!is_complex(input.dtype())) return input;
  const Tensor result = cpu::map_complex(
      input.dtype(), [](auto z) { return math::conj(z); }, input);
  return Record("ConjBackward0", input.is_literal() ? result.as_literal() : result).wrt(input, conj);
}

Tensor mH(const Tensor& input) { return mT(conj(input)); }

Tensor squared_abs(const Tensor& input) {
  if (!is_complex(input.dtype())) return input * input;
  return squared_abs(real(input)) + squared_abs(imag(input));
}

const Family kComplexParts{
    {"complex(real, imag)", complex, kFunction},
    {"real(input)", real, kFunction | kProperty | kComplex},
    {"imag(input)", checked_imag, kFunction | kProperty | kComplex},
    {"real<-(input, value)", set_part<real>, kSetter | kComplex},
    {"imag<-(input, value)", set_part<checked_imag>, kSetter | kComplex},
    {"view_as_real(input)", checked_view_as_real, kFunction | kComplex},
    {"view_as_complex(input)", checked_view_as_complex, kFunction},
    {"conj(input)", conj, kComplex},
    {"conj_physical(input)", conj, kInPlace | kComplex},
    {"resolve_conj(input)", +[](In input) { return input; }, kComplex},
    {"is_conj(input)", +[](In /*input*/) { return false; }, kReadsNoValues | kComplex},
    {"adjoint(input)", adjoint, kComplex},
    {"mH(input)", adjoint, kProperty | kComplex},
    {"H(input)", matrix_adjoint, kProperty | kComplex},
};

}  // namespace qt::ops
