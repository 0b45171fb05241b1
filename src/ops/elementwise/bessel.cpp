// Bessel's functions: of any order under SciPy's names, and of orders 0 and 1 under PyTorch's.
#include "api/op.h"
#include "ops/elementwise/partial.h"

namespace qt::ops {
namespace {

using special::Bessel;

template <Bessel Kind>
Tensor of_order(const Operand& order, const Operand& x) {
  return with_partials(
      "BesselBackward", [](const special::Partial& request) { return bessel_partial(Kind, request); }, order, x);
}

template <Bessel Kind, int Order>
Tensor of_fixed_order(const Tensor& input) {
  return of_order<Kind>(Order, input);
}

const Family kBessel{
    {"special.iv(v, z)", of_order<Bessel::i>},
    {"special.ive(v, z)", of_order<Bessel::scaled_i>},
    {"special.jv(v, z)", of_order<Bessel::j>},
    {"special.kv(v, z)", of_order<Bessel::k>},
    {"special.kve(v, z)", of_order<Bessel::scaled_k>},
    {"special.yv(v, z)", of_order<Bessel::y>},
    {"i0(input)", of_fixed_order<Bessel::i, 0>, kInPlace},
    {"special.i0(input)", SameAs{"i0"}},
    {"special.modified_bessel_i0(input)", SameAs{"i0"}},
    {"special.i1(input)", of_fixed_order<Bessel::i, 1>},
    {"special.modified_bessel_i1(input)", SameAs{"special.i1"}},
    {"special.i0e(input)", of_fixed_order<Bessel::scaled_i, 0>},
    {"special.i1e(input)", of_fixed_order<Bessel::scaled_i, 1>},
    {"special.bessel_j0(input)", of_fixed_order<Bessel::j, 0>},
    {"special.bessel_j1(input)", of_fixed_order<Bessel::j, 1>},
    {"special.bessel_y0(input)", of_fixed_order<Bessel::y, 0>},
    {"special.bessel_y1(input)", of_fixed_order<Bessel::y, 1>},
    {"special.modified_bessel_k0(input)", of_fixed_order<Bessel::k, 0>},
    {"special.modified_bessel_k1(input)", of_fixed_order<Bessel::k, 1>},
    {"special.scaled_modified_bessel_k0(input)", of_fixed_order<Bessel::scaled_k, 0>},
    {"special.scaled_modified_bessel_k1(input)", of_fixed_order<Bessel::scaled_k, 1>},
};

}  // namespace
}  // namespace qt::ops
