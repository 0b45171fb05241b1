#include "tensor/scalar.h"

#include "number/decimal.h"

namespace qt {

void describe(std::string& out, const Scalar& value) {
  if (value.is_whole()) {
    out += std::to_string(value.to<int64_t>());
  } else {
    const bool is_double = Quad(value.to<double>()) == value.value();
    out += shortest_text(value.value(), float_format(is_double ? DType::float64 : DType::float128));
  }
}

}  // namespace qt
