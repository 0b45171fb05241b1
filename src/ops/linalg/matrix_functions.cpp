// Powers, exponentials and chains of products. Their gradients are those of the products.
#include "cpu/map/map.h"
#include "linalg/solve/balancing.h"
#include "number/math.h"
#include "ops/linalg/linalg.h"

namespace qt::ops {
namespace {

Tensor identity_like(const Tensor& a) { return broadcast_to(eye(a.size(-1), {}, a.dtype()), a.shape()); }

// Integers are welcome here.
void require_square_shape(const Tensor& a) { require_square(broadcast_to(zeros({}, DType::float32), a.shape())); }

// A B, where an infinity stands for a number that overflowed, so that its product with a zero is zero. One part of a
// matrix can then overflow without spoiling the rest.
Tensor product_past_overflow(const Tensor& a, const Tensor& b) {
  Tensor plain = matmul(a, b);
  if (is_surely_finite(plain)) return plain;
  if (is_complex(a.dtype())) {
    const Tensor left = cat({real(a), imag(a)}, -1);
    return complex(product_past_overflow(left, cat({real(b), -imag(b)}, -2)),
                   product_past_overflow(left, cat({imag(b), real(b)}, -2)));
  }
  const auto finite_part = [](In x) { return where(isfinite(x), x, 0); };
  const auto support = [](In mask) { return cast(mask, DType::float32); };
  const auto meet = [&](In left, In right) { return gt(matmul(support(left), support(right)), 0); };
  const auto above = [](In x) { return logical_not(le(x, 0)); };
  const auto below = [](In x) { return logical_not(ge(x, 0)); };
  // Whether some term with a factor that is not finite has these signs. A NaN has both.
  const auto has_term = [&](In left, In right) {
    return meet(left & logical_not(isfinite(a)), right) | meet(left, right & logical_not(isfinite(b)));
  };
  const Tensor up = has_term(above(a), above(b)) | has_term(below(a), below(b));
  const Tensor down = has_term(above(a), below(b)) | has_term(below(a), above(b));
  const Tensor rest = matmul(finite_part(a), finite_part(b));
  return rest + where(up, Quad::infinity(), zeros_like(rest)) - where(down, Quad::infinity(), zeros_like(rest));
}

Tensor power_by_squaring(Tensor square, uint64_t n, FunctionRef<Tensor(In, In)> times) {
  Tensor result;
  for (uint64_t rest = n; rest != 0; rest /= 2) {
    if (rest % 2 != 0) result = result.defined() ? times(result, square) : square;
    if (rest > 1) square = times(square, square);
  }
  return result;
}

Tensor matrix_power(const Tensor& a, int64_t n) {
  require_square_shape(a);
  if (n == 0) return Record("CloneBackward0", clone(identity_like(a))).constant_in(a);
  const Tensor base = n < 0 ? inverse(a) : a;
  const uint64_t count = n < 0 ? -static_cast<uint64_t>(n) : n;
  const Tensor result = power_by_squaring(base, count, [](In x, In y) { return matmul(x, y); });
  if (result.is(a)) return clone(a);
  // An infinity or a NaN that was given is no overflow, and follows the rules of any product.
  const bool overflowed = !is_surely_finite(result) && !any_true(logical_not(isfinite(a)));
  return overflowed ? power_by_squaring(base, count, [](In x, In y) { return product_past_overflow(x, y); }) : result;
}

// For each matrix, how often to halve it until the norms of its powers are at most 1 (Al-Mohy and Higham, 2009).
// Halving a matrix that is far from normal until its own norm is would only lose digits in the squarings.
Tensor halvings(const Tensor& a) {
  // Each term is divided first, so that the sum cannot overflow.
  const auto log_norm = [n = Quad(a.size(-1))](In x) {
    return log(amax(sum(abs(cast(x, of_kind(DType::float128, x.dtype()))) / n, Dims{-2}), Dims{-1}, false)) +
           math::log(n);
  };
  const Tensor cube = matmul(a, matmul(a, a));
  const Tensor plain = log_norm(a);
  const Tensor sharp = maximum(log_norm(cube) / 3, log_norm(matmul(cube, a)) / 4);
  const auto count = [](double growth) {
    return static_cast<int64_t>(std::ceil(std::clamp(growth / std::log(2.0), 0.0, 16500.0)));
  };
  return cpu::map_as<double>(DType::int64, count, where(lt(sharp, plain), sharp, plain));
}

// Taylor's series by Paterson and Stockmeyer's scheme, to the first factorial past 1 / epsilon, without its first term.
Tensor exponential_series(const Tensor& a) {
  constexpr int block = 4;
  const int terms = has_quad_precision(a.dtype()) ? 32 : 20;
  std::vector<Quad> factorials(terms, 1);
  for (int k = 1; k < terms; ++k) factorials[k] = factorials[k - 1] * k;
  Tensors powers{identity_like(a), a};
  while (length(powers) <= block) powers.push_back(matmul(powers.back(), a));
  Tensor total = zeros_like(a);
  for (int k = terms - 1; k > 0; --k) {
    total = total + powers[k % block] / factorials[k];
    if (k % block == 0) total = matmul(total, powers.back());
  }
  return total;
}

Tensor times_powers_of_two(const Tensor& a, const Tensor& powers) {
  if (is_complex(a.dtype())) return paired(times_powers_of_two(view_as_real(a), unsqueeze(powers, -1)));
  const auto scaled = [](auto x, auto power) { return math::ldexp(x, convert<int>(power)); };
  return Record("MulBackward0", cpu::map_floating(a.dtype(), scaled, a, powers)).wrt(a, [powers](In grad) {
    return times_powers_of_two(grad, powers);
  });
}

// For each entry, its power of two in the balanced matrix.
Tensor balancing(const Tensor& a) {
  const auto exponent = [](Quad x) { return int32_t{linalg::exponent_of(x)}; };
  const Tensor exponents = cpu::map_as<Quad>(DType::int32, exponent, part_sizes(a));
  const Batch<const int32_t> matrices(exponents, batch_shape(a));
  const Tensor powers = Tensor::uninitialized(concatenated(batch_shape(a), {1, a.size(-1)}), DType::int32);
  auto* next = powers.write<int32_t>();
  for (int64_t i = 0; i < matrix_count(a); ++i) {
    for (const int power : linalg::balancing_powers(matrices[i])) *next++ = power;
  }
  return powers - mT(powers);
}

// Halves each matrix `counts` times, and squares its exponential as often.
Tensor squared_exponential(const Tensor& a, const Tensor& counts) {
  // The power so far is `rest` plus a diagonal of ones and zeros. A diagonal entry keeps its 1 apart for as long as it
  // is near 1, so that a slow mode beside a fast one is not rounded away.
  Tensor rest = exponential_series(times_powers_of_two(a, -counts));
  Tensor ones = real(main_diagonal(identity_like(a)));
  for (int64_t step = 0; any_true(gt(counts, step)); ++step) {
    const Tensor joining = ones * gt(abs(main_diagonal(rest.alias())), 0.5);
    ones = ones - joining;
    rest = rest + diag_embed(joining);
    const Tensor active = gt(counts, step);
    const Tensor root = where(active, rest, 0);
    const Tensor weights = unsqueeze(ones, -1) + unsqueeze(ones, -2);
    rest = where(active, product_past_overflow(root, root) + where(gt(weights, 0), root, 0) * weights, rest);
  }
  return rest + diag_embed(ones);
}

Tensor matrix_exp(const Tensor& given) {
  require_square_shape(given);
  require_inexact(given.dtype());
  require_finite(given);
  if (given.numel() == 0) return clone(given);
  const Tensor a = cast(given, promote_types(given.dtype(), DType::float64));
  const auto finished = [&](In x) { return named("LinalgMatrixExpBackward0", cast(x, given.dtype())); };
  const Tensor counts = per_matrix(halvings(a.alias()));
  // Halving can lose a tiny entry that matters because it meets a huge one. Balancing brings the two together.
  const Tensor lost = ne(times_powers_of_two(times_powers_of_two(a.alias(), -counts), counts), a);
  if (!any_true(lost)) return finished(squared_exponential(a, counts));
  const Tensor powers = balancing(a.alias()) * gt(sum(lost, Dims{-2, -1}, true), 0);
  const Tensor balanced = times_powers_of_two(a, powers);
  return finished(times_powers_of_two(squared_exponential(balanced, per_matrix(halvings(balanced.alias()))), -powers));
}

// The order of products with the fewest multiplications, by dynamic programming.
class Chain {
 public:
  explicit Chain(Tensors matrices) : matrices_(std::move(matrices)), best_(matrices_.size() * matrices_.size()) {
    for (int64_t last = 1; last < length(matrices_); ++last) {
      check_interrupt();
      for (int64_t first = last - 1; first >= 0; --first) choose(first, last);
    }
  }

  Tensor product(int64_t first, int64_t last) {
    if (first == last) return matrices_[first];
    const int64_t split = best(first, last).split;
    return matmul(product(first, split), product(split + 1, last));
  }

 private:
  struct Choice {
    double cost = 0;
    int64_t split = 0;
  };

  Choice& best(int64_t first, int64_t last) { return best_[first * length(matrices_) + last]; }

  void choose(int64_t first, int64_t last) {
    const double entries = static_cast<double>(matrices_[first].size(0)) * static_cast<double>(matrices_[last].size(1));
    for (int64_t split = first; split < last; ++split) {
      const double cost = best(first, split).cost + best(split + 1, last).cost +
                          entries * static_cast<double>(matrices_[split].size(1));
      if (split == first || cost < best(first, last).cost) best(first, last) = {cost, split};
    }
  }

  Tensors matrices_;
  std::vector<Choice> best_;
};

Tensor multi_dot(Tensors tensors) {
  // The search is cubic in their number, and the products recurse.
  constexpr int64_t most = 1000;
  const int64_t count = length(tensors);
  if (count < 2 || count > most) fail(Fault::argument, "needs from 2 to ", most, " tensors, and got ", count, ".");
  const DType dtype = shared_dtype(tensors);
  Dims added;
  for (int64_t i = 0; i < count; ++i) {
    Tensor& tensor = tensors[i] = settle(tensors[i], dtype);
    if (tensor.rank() == 1 && (i == 0 || i + 1 == count)) {
      added.push_back(i == 0 ? 0 : 1);
      tensor = unsqueeze(tensor, added.back());
    }
    if (tensor.rank() != 2)
      fail(Fault::shape, "tensor ", i + 1, " must be a matrix, and has shape ", tensor.shape(), ".");
    if (i > 0 && tensors[i - 1].size(1) != tensor.size(0)) {
      fail(Fault::shape, "cannot multiply tensors ", i, " and ", i + 1, ": ", counted(tensors[i - 1].size(1), "column"),
           " against ", counted(tensor.size(0), "row"), ".");
    }
  }
  return drop_dims(Chain(std::move(tensors)).product(0, count - 1), added, added.empty());
}

// Under autocast, a positive power is a chain of products, and a negative one is an inverse.
Traits power_traits(const Arguments& arguments) {
  const auto exponent = Argument(arguments, 1).as<int64_t>();
  return only_if(exponent > 1, kAutocastNarrow) | only_if(exponent < 0, kAutocastWide);
}

const Family kMatrixFunctions{
    {"linalg.matrix_power(A, n)", matrix_power, kComplex, power_traits},
    {"linalg.matrix_exp(A)", matrix_exp, kComplex},
    {"linalg.multi_dot(tensors)", multi_dot, kAutocastNarrow | kComplex},
};

}  // namespace
}  // namespace qt::ops
