// Determinants. The product of the pivots has an exponent of its own, so only the result can overflow.
#include "cpu/map/map.h"
#include "ops/linalg/factors.h"

namespace qt::ops {
namespace {

Tensor det(const Tensor& a);

// x / |x|, or 0. The size is not near an end of the range.
Tensor phase(const Tensor& x) { return is_complex(x.dtype()) ? x / abs(where(eq(x, 0), 1, x)) : sign(x.alias()); }

// With A = U diag(S) V', the conjugates of the cofactors are U diag(products of the other S) V', times this phase.
// Nothing is divided, so this form and its derivative hold at and near a singular matrix.
Tensor orientation(const Tensors& usv) { return per_matrix(conj(phase(det(usv[0]) * det(usv[2])))); }

Tensor cofactor_gradient(const Tensor& grad, const Tensor& a) {
  const Tensors usv = thin_svd(a);
  const Tensor on_diagonal = eye(a.size(-1), {}, DType::boolean);
  const Tensor all_but_two = where(on_diagonal, 0, products_of_others(where(on_diagonal, 1, unsqueeze(usv[1], -2))));
  const Tensor turned = conj(matmul(mH(usv[0]), matmul(grad, mH(usv[2]))));
  const Tensor middle =
      diag_embed(sum(all_but_two * unsqueeze(main_diagonal(turned), -2), Dims{-1})) - mT(turned) * all_but_two;
  return orientation(usv) * matmul(usv[0], matmul(middle, usv[2]));
}

// The gradient of the determinant, for which complex cofactors are conjugated.
Tensor cofactors(const Tensor& a) {
  const Factors factors(a);
  Tensor result = conj(factors.cofactors());
  if (any_true(factors.singular())) {
    const Tensors usv = thin_svd(a.alias());
    result = where(factors.singular(),
                   orientation(usv) * matmul(usv[0] * unsqueeze(products_of_others(usv[1]), -2), usv[2]), result);
  }
  return Record("CofactorsBackward", result).wrt(a, cofactor_gradient, a);
}

Tensor det(const Tensor& a) {
  require_square(a);
  const auto [fractions, powers] = Factors(a).determinants();
  const auto joined = [](auto fraction, auto power) { return math::ldexp(fraction, convert<int>(math::real(power))); };
  const Tensor result = is_complex(a.dtype()) ? cpu::map_as<Complex<Quad>>(a.dtype(), joined, fractions, powers)
                                              : cpu::map_as<Quad>(a.dtype(), joined, fractions, powers);
  return Record("LinalgDetBackward0", result)
      .wrt(
          a, [](In grad, In x) { return per_matrix(grad) * cofactors(x); }, a);
}

Tensors slogdet(const Tensor& a) {
  require_square(a);
  const auto [fractions, powers] = Factors(a).determinants();
  // Just under 1, the two logarithms would cancel.
  const auto logarithm = [ln2 = math::log(Quad(2))](Quad fraction, Quad power) {
    return power == -1 ? math::log(fraction / 2) : math::log(fraction) + power * ln2;
  };
  const Tensor size = cpu::map_as<Quad>(real_dtype(a.dtype()), logarithm, abs(fractions), powers);
  const auto rule = [singular = per_matrix(eq(fractions, 0))](In grad, In x) {
    return unless_failed(singular, per_matrix(grad), x,
                         [&](In regular) { return per_matrix(grad) * mH(inverse(regular)); });
  };
  Tensor unit = cast(phase(fractions), a.dtype());
  if (is_complex(a.dtype())) {
    // The phase turns by the imaginary part of the logarithm's change.
    const auto turn = [rule](In grad, In x, In unit) { return rule(complex(0, imag(grad * conj(unit))), x); };
    unit = Record("LinalgSlogdetBackward0", unit).wrt(a, turn, a, unit);
  }
  return {unit, Record("LinalgSlogdetBackward0", size).wrt(a, rule, a)};
}

Tensor logdet(const Tensor& a) {
  const Tensors result = slogdet(a);
  if (is_complex(a.dtype())) return complex(result[1], imag(log(where(eq(result[0], 0), 1, result[0]))));
  return where(lt(result[0], 0), Quad::nan(), result[1]);
}

const Family kDeterminant{
    {"linalg.det(A)", det, kAutocastWide | kComplex},
    {"det(input)", det, kAutocastWide | kComplex},
    {"linalg.slogdet(A)",
     +[](In a) {
       return parts({"sign", "logabsdet"}, slogdet(a));
     },
     kAutocastWide | kComplex},
    {"logdet(input)", logdet, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
