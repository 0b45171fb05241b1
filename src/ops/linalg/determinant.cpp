// Determinants. The product of the pivots has an exponent of its own, so only the result can overflow.
#include "cpu/map/map.h"
#include "ops/linalg/factors.h"

namespace qt::ops {
namespace {

Tensor det(const Tensor& a);

// With A = U diag(S) V', the cofactors are U diag(products of the other S) V', up to this sign. Nothing is divided, so
// this form and its derivative hold at and near a singular matrix.
Tensor orientation(const Tensors& usv) { return per_matrix(sign(det(usv[0].alias()) * det(usv[2].alias()))); }

Tensor cofactor_gradient(const Tensor& grad, const Tensor& a) {
  const Tensors usv = thin_svd(a);
  const Tensor on_diagonal = eye(a.size(-1), {}, DType::boolean);
  const Tensor all_but_two = where(on_diagonal, 0, products_of_others(where(on_diagonal, 1, unsqueeze(usv[1], -2))));
  const Tensor turned = matmul(mT(usv[0]), matmul(grad, mT(usv[2])));
  const Tensor middle =
      diag_embed(sum(all_but_two * unsqueeze(main_diagonal(turned), -2), Dims{-1})) - mT(turned) * all_but_two;
  return orientation(usv) * matmul(usv[0], matmul(middle, usv[2]));
}

// The gradient of the determinant.
Tensor cofactors(const Tensor& a) {
  const Factors factors(a);
  Tensor result = factors.cofactors();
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
  const auto joined = [](Quad fraction, Quad power) { return math::ldexp(fraction, convert<int>(power)); };
  const Tensor result = cpu::map_as<Quad>(a.dtype(), joined, fractions, powers);
  return Record("LinalgDetBackward0", result)
      .wrt(
          a, [](In grad, In x) { return per_matrix(grad) * cofactors(x); }, a);
}

Tensors slogdet(const Tensor& a) {
  require_square(a);
  const auto [fractions, powers] = Factors(a).determinants();
  // Just under 1, the two logarithms would cancel.
  const auto logarithm = [ln2 = math::log(Quad(2))](Quad fraction, Quad power) {
    return power == -1 ? math::log(math::abs(fraction) / 2) : math::log(math::abs(fraction)) + power * ln2;
  };
  const Tensor size = cpu::map_as<Quad>(a.dtype(), logarithm, fractions, powers);
  const auto rule = [singular = per_matrix(eq(fractions, 0))](In grad, In x) {
    return unless_failed(singular, per_matrix(grad), x,
                         [&](In regular) { return per_matrix(grad) * mT(inverse(regular)); });
  };
  return {cast(sign(fractions), a.dtype()), Record("LinalgSlogdetBackward0", size).wrt(a, rule, a)};
}

Tensor logdet(const Tensor& a) {
  const Tensors result = slogdet(a);
  return where(lt(result[0], 0), Quad::nan(), result[1]);
}

const Family kDeterminant{
    {"linalg.det(A)", det, kAutocastWide},
    {"det(input)", det, kAutocastWide},
    {"linalg.slogdet(A)",
     +[](In a) {
       return parts({"sign", "logabsdet"}, slogdet(a));
     },
     kAutocastWide},
    {"logdet(input)", logdet, kAutocastWide},
};

}  // namespace
}  // namespace qt::ops
