#include "tensor/scalar.h"

#include "number/decimal.h"
#include "runtime/error.h"

namespace qt {

void Scalar::refuse_complex() const { fail(Fault::dtype, "needs a real number, not ", *this, "."); }

void describe(std::string& out, const Scalar& value) {
  if (value.is_complex()) {
    const Complex<Quad> z = value.complex_value();
    out += text(Scalar(z.re), z.im < 0 ? "-" : "+", Scalar(math::abs(z.im)), "i");
  } else if (value.is_whole()) {
    out += std::to_string(value.to<int64_t>());
  } else {
    const bool is_double = Quad(value.to<double>()) == value.value();
    out += shortest_text(value.value(), float_format(is_double ? DType::float64 : DType::float128));
  }
}

}  // namespace qt
