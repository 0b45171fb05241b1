#include "ops/linalg/linalg.h"

#include "backend/algebra.h"
#include "cpu/map/map.h"
#include "number/math.h"

namespace qt::ops {

DType linalg_dtype(const Tensors& operands) {
  const DType dtype = shared_dtype(operands);
  if (!is_inexact(dtype) || compute_dtype(dtype) != dtype)
    fail(Fault::dtype, "needs float32, float64, float128 or a complex dtype, not ", dtype, ".");
  return dtype;
}

void require_matrix(const Tensor& a) {
  if (a.rank() < 2) fail(Fault::shape, "needs a matrix, or a batch of them, not the shape ", a.shape(), ".");
  if (!a.is_literal()) linalg_dtype({a});
}

void require_square(const Tensor& a) {
  if (a.rank() < 2 || a.size(-1) != a.size(-2))
    fail(Fault::shape, "needs a square matrix, or a batch of them, not the shape ", a.shape(), ".");
  require_matrix(a);
}

void require_finite(const Tensor& a, std::string_view what) {
  if (is_surely_finite(a)) return;
  const Tensor finite = isfinite(a);
  const bool* first = finite.read<bool>();
  const auto* found = static_cast<const bool*>(std::memchr(first, 0, finite.numel()));
  if (found == nullptr) return;
  const int64_t row = (found - first) / a.size(-1);
  fail(Fault::value, matrix_name(a, row / a.size(-2), what), " has a NaN or an infinity at row ", row % a.size(-2) + 1,
       ", column ", (found - first) % a.size(-1) + 1, ".");
}

void require_system(const Tensor& a, const Tensor& b, bool left) {
  if (b.rank() < 2 || b.size(left ? -2 : -1) != a.size(-2)) {
    fail(Fault::shape, "cannot solve a system of shape ", a.shape(), " for a right-hand side of shape ", b.shape(),
         ".");
  }
}

bool is_vector_side(const Tensor& a, const Tensor& b) {
  return b.rank() == 1 || b.shape() == Shape(a.shape().begin(), a.shape().end() - 1);
}

std::string matrix_name(const Tensor& a, int64_t index, std::string_view what) {
  if (a.rank() == 2) return text("the ", what);
  std::string place;
  for (int64_t d = a.rank() - 3; d >= 0; index /= a.size(d--))
    place = text(index % a.size(d) + 1, place.empty() ? "" : ", ", place);
  return text(what, " ", a.rank() == 3 ? place : text("[", place, "]"), " of the batch");
}

std::string_view precision_advice(DType dtype) {
  return has_quad_precision(dtype) ? "" : " If it is only badly conditioned, try quad().";
}

int64_t matrix_count(const Tensor& a) { return a.numel() == 0 ? 0 : element_count(batch_shape(a)); }

double factor_terms(const Tensor& a) {
  return static_cast<double>(a.size(-2) * a.size(-1)) * static_cast<double>(std::min(a.size(-2), a.size(-1)));
}

Tensor for_each_of(const Tensor& a, const Shape& shape) {
  return Tensor::uninitialized(concatenated(batch_shape(a), shape), a.dtype());
}

Tensor part_sizes(const Tensor& a) {
  return is_complex(a.dtype()) ? maximum(abs(cpu::part_of(a, 0)), abs(cpu::part_of(a, 1))) : abs(a.alias());
}

Tensor leading_power(const Tensor& a, const Dims& dims) {
  if (a.numel() == 0) return sum(part_sizes(a), dims, true) + 1;
  const auto power = [](auto size) {
    return size > 0 && math::isfinite(size) ? math::ldexp(decltype(size){1}, math::ilogb(size)) : decltype(size){1};
  };
  return cpu::map_floating(real_dtype(a.dtype()), power, amax(part_sizes(a), dims, true));
}

Tensor range_scale(const Tensor& a, const Dims& dims) {
  // A length is at most the largest entry times the root of their number.
  const int headroom = 3 + math::ilogb(1 + Quad(reduced_count(a, reduced_dims(a, dims)))) / 2;
  const FloatFormat format = float_format(a.dtype());
  const Tensor power = leading_power(a, dims);
  return power / clamp(power, Operand(format.smallest_normal() / format.epsilon() / format.epsilon()),
                       Operand(Quad::round(false, 1, format.max_exponent - headroom)));
}

Tensor halved(const Tensor& a) { return Record("DivBackward0", backend::halved(a)).wrt(a, halved); }

Tensor reflected_lower(const Tensor& a) {
  const Tensor places = counting(a.size(-1));
  const Tensor whole = where(le(places, unsqueeze(places, 1)), a, mH(a));
  return is_complex(a.dtype()) ? where(eq(places, unsqueeze(places, 1)), real(a), whole) : whole;
}

Tensor mirrored_lower(const Tensor& a) {
  return Record("MirrorBackward", reflected_lower(a.alias())).wrt(a, [](In grad) { return symmetric_part(grad); });
}

Tensor unless_failed(const Tensor& failed, const Tensor& grad, const Tensor& a,
                     FunctionRef<Tensor(const Tensor&)> rule) {
  if (!any_true(failed)) return rule(a);
  const Tensor used = gt(sum(ne(grad, 0), Dims{-2, -1}, true), 0);
  return where(failed & used, Quad::nan(), rule(where(failed, eye(a.size(-1), {}, a.dtype()), a)));
}

void refuse_arbitrary_vectors(int64_t count, std::string_view remedy) {
  fail(Fault::autograd, "the vectors past the first ", count, " are not unique, and have no gradient. Use ", remedy,
       ".");
}

Tensor thin_gradient(const Tensor& grad, int64_t count, std::string_view remedy) {
  if (any_true(columns_of(grad, count, grad.size(-1) - count))) refuse_arbitrary_vectors(count, remedy);
  return columns_of(grad, 0, count);
}

namespace {

// For the functions that are written in R.
const Family kChecks{
    {"require_finite(x, what)", +[](In a, const std::string& what) { require_finite(a, what); }, kInternal | kComplex},
    {"mirrored_lower(x)", mirrored_lower, kInternal | kComplex},
    {"require_finite_square(x)",
     +[](In a) {
       require_square(a);
       require_finite(a);
     },
     kInternal | kComplex},
};

}  // namespace
}  // namespace qt::ops
