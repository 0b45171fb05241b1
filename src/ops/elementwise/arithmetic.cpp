#include "api/op.h"
#include "backend/algebra.h"
#include "cpu/map/complex_arithmetic.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "cpu/map/search.h"
#include "cpu/map/vectorized.h"
#include "cpu/reduce/long_product.h"
#include "number/math.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {

using cpu::wrapping;

namespace {

constexpr auto kProduct = [](auto x, auto y) { return static_cast<decltype(x)>(wrapping(x) * wrapping(y)); };

void refuse_bool(const Tensor& operand) {
  if (operand.dtype() == DType::boolean && !operand.is_literal()) {
    fail(Fault::dtype, "bool has no negative numbers. Use `!` or logical_xor(), or cast to an integer dtype.");
  }
}

Tensor add_scaled(std::string_view name, const Operand& a, const Operand& b, const Scalar& alpha, const Out& out) {
  const DType dtype = result_type({a, b});
  if (is_complex(dtype)) return named(name, autograd::plus(a, cast(b, of_kind(dtype, b.dtype())) * alpha, out));
  const auto sum = [](auto x, auto y, auto factor) {
    return static_cast<decltype(x)>(wrapping(x) + wrapping(factor) * wrapping(y));
  };
  const Operand scale(alpha);
  const Tensor result = visit_computed(dtype, [&](auto zero) {
    return cpu::map_inputs<decltype(zero)>(dtype, sum, {a, b, scale}, out, std::make_index_sequence<3>{});
  });
  return Record(name, result).passes_to(a).wrt(b, [alpha](In grad) { return grad * alpha; });
}

Tensor add(const Operand& a, const Operand& b, const Scalar& alpha, const Out& out) {
  if (alpha.complex_value() == Quad(1)) return autograd::plus(a, b, out);
  return add_scaled("AddBackward0", a, b, factor_for(result_type({a, b}), alpha, "alpha"), out);
}

Tensor sub(const Operand& a, const Operand& b, const Scalar& alpha, const Out& out) {
  refuse_bool(a);
  refuse_bool(b);
  const DType dtype = result_type({a, b});
  if (alpha.complex_value() != Quad(1)) {
    const Scalar factor = factor_for(dtype, alpha, "alpha");
    return add_scaled("SubBackward0", a, b, factor.is_complex() ? Scalar(-factor.complex_value()) : -factor.value(),
                      out);
  }
  const auto difference = [](auto x, auto y) { return static_cast<decltype(x)>(wrapping(x) - wrapping(y)); };
  return Record(a.is_literal() ? "RsubBackward1" : "SubBackward0",
                is_complex(dtype) ? cpu::complex_difference(dtype, a, b, out)
                                  : cpu::map_arithmetic(dtype, difference, cpu::quad_kernels().subtract, a, b, out))
      .passes_to(a)
      .wrt(b, [](In grad) { return -grad; });
}

Tensor mul(const Operand& a, const Operand& b, const Out& out) {
  const auto times = [](In grad, In other) { return grad * conj(other); };
  const DType dtype = result_type({a, b});
  return Record("MulBackward0", is_complex(dtype)
                                    ? cpu::complex_product(dtype, a, b, out)
                                    : cpu::map_arithmetic(dtype, kProduct, cpu::quad_kernels().multiply, a, b, out))
      .wrt(a, times, b)
      .wrt(b, times, a);
}

Tensor div(const Operand& a, const Operand& b, const std::optional<std::string>& rounding_mode) {
  if (!rounding_mode) return a / b;
  if (*rounding_mode == "floor") return floor_divide(a, b);
  if (*rounding_mode == "trunc") return trunc_divide(a, b);
  fail(Fault::argument, "`rounding_mode` must be NULL, \"trunc\" or \"floor\", not \"", *rounding_mode, "\".");
}

int64_t whole_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? whole_power(base, exponent & 1) : 0;
  uint64_t result = 1;
  for (auto square = wrapping(base); exponent != 0; exponent /= 2, square *= square) {
    if (exponent % 2 != 0) result *= square;
  }
  return static_cast<int64_t>(result);
}

Tensor complex_power(DType dtype, const Tensor& base, const Tensor& exponent) {
  if (exponent.rank() == 0 && exponent.item().complex_value() == Quad(2) && !has_quad_precision(dtype)) {
    // This pass vectorises, and is right unless a step overflows.
    const auto square = [](auto z) { return decltype(z)((z.re - z.im) * (z.re + z.im), 2 * z.re * z.im); };
    Tensor squares = cpu::map_complex(dtype, square, base);
    if (cpu::all_finite(squares)) return squares;
  }
  return cpu::map_complex(
      dtype, [](auto z, auto w) { return math::pow(z, w); }, base, exponent);
}

Tensor power_values(const Operand& base, const Operand& exponent) {
  const DType dtype = result_type({base, exponent});
  if (is_complex(dtype)) return complex_power(dtype, base, exponent);
  if (!is_floating(dtype) && exponent.is_literal() && any_true(lt(exponent, 0))) {
    fail(Fault::value, "an integer cannot be raised to a negative integer power. Cast it to a floating dtype.");
  }
  if (exponent.rank() == 0 && exponent.item().value() == 2) {
    return cpu::map_arithmetic(dtype, kProduct, cpu::quad_kernels().multiply, base, base, {});
  }
  if (!is_floating(dtype)) return cpu::map_as<int64_t>(dtype, &whole_power, base, exponent);
  return cpu::map_elementary(
      dtype, [](auto x, auto y) { return math::pow(x, y); }, cpu::quad_kernels().pow, base, exponent);
}

// Real numbers of the same size, with no history.
Tensor size_of(const Tensor& input) { return is_complex(input.dtype()) ? abs(input.alias()) : input; }

Tensor power_gradient(const Tensor& grad, const Tensor& x, const Tensor& y) {
  if (y.rank() == 0 && !autograd::requires_grad(y) && y.item().complex_value() == Quad(2)) return grad * conj(x * 2);
  // At x^0 the formula may give 0 times infinity.
  const Tensor constant = eq(y, 0);
  const Tensor base = any_true(constant) ? where(constant & logical_not(isfinite(1 / x)), 1, x) : x;
  const Tensor lower = pow(base, y - 1);
  if (!cpu::any_floating(size_of(lower), [](auto value) { return !cpu::is_normal(value); }))
    return grad * conj(y * lower);
  // x^(y - 1) may leave the range where the gradient does not, and x^y / x then stands in for it.
  const auto is_lost = [](auto slope, auto power) { return !cpu::is_normal(slope) && cpu::is_normal(power); };
  const Tensor lost = visit_floating(real_dtype(lower.dtype()),
                                     [&](auto zero) {
                                       return cpu::map_as<decltype(zero)>(DType::boolean, is_lost, size_of(lower),
                                                                          size_of(power_values(base, y)));
                                     }) &
                      logical_not(constant);
  const Tensor rescued = where(lost, base, 1);
  return where(lost, product_over(grad * conj(y), conj(pow(rescued, y)), conj(rescued)),
               grad * conj(y * pow(where(lost, 1, base), y - 1)));
}

Tensor complex_product_over(const Tensor& a, const Tensor& b, const Tensor& c) {
  const auto by_factor = [](In grad, In other, In c) { return product_over(grad, conj(other), conj(c)); };
  const auto by_divisor = [](In grad, In a, In b, In c) {
    return -product_over(grad, conj(product_over(a, b, c)), conj(c));
  };
  return Record("DivBackward0", cpu::complex_product_over(result_type({a, b, c}), a, b, c))
      .wrt(a, by_factor, b, c)
      .wrt(b, by_factor, a, c)
      .wrt(c, by_divisor, a, b, c);
}

// Only the part of a change that is across the direction of z turns it.
Tensor sgn(const Tensor& input) {
  if (!is_complex(input.dtype())) return named("SgnBackward0", sign(input));
  const auto rule = [](In grad, In z, In unit) {
    return times_i(unit) * (imag(grad * conj(unit)) / abs(where(eq(z, 0), 1, z)));
  };
  const Tensor result = ComplexForms([](auto z) { return math::sgn(z); })(input);
  return Record("SgnBackward0", result).wrt(input, rule, input, result);
}

Tensor modulus(const Tensor& input) {
  const Tensor result = cpu::map_elementary(
      real_dtype(input.dtype()), [](auto x, auto y) { return math::hypot(x, y); }, quad_kernels().hypot,
      cpu::part_of(input, 0), cpu::part_of(input, 1));
  return Record("AbsBackward0", result)
      .wrt(
          input, [](In grad, In z) { return grad * sgn(z); }, input);
}

}  // namespace

Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b, 1, {}); }

Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b, {}); }

Tensor operator/(const Operand& a, const Operand& b) {
  const DType dtype = floating_dtype(result_type({a, b}));
  return Record("DivBackward0",
                is_complex(dtype) ? cpu::complex_quotient(dtype, a, b)
                                  : cpu::map_elementary(
                                        dtype, [](auto x, auto y) { return x / y; }, cpu::quad_kernels().divide, a, b))
      .wrt(
          a, [](In grad, In b) { return grad / conj(b); }, b)
      .wrt(
          b, [](In grad, In a, In b) { return -product_over(grad, conj(a / b), conj(b)); }, a, b);
}

Tensor product_over(const Tensor& a, const Tensor& b, const Tensor& c) {
  if (is_complex(result_type({a, b, c}))) return complex_product_over(a, b, c);
  // The first pass vectorises, and gives NaN where its quotient has lost digits.
  const auto quick = [](auto x, auto y, auto z) {
    using T = decltype(x);
    const T quotient = x / z;
    const bool is_tiny = math::abs(quotient) < cpu::smallest_normal<T>();
    const bool is_nonzero = x != 0;
    const bool lost = is_tiny & is_nonzero;
    return quotient * y + (lost ? std::numeric_limits<T>::quiet_NaN() : T{-0.0F});
  };
  const auto careful = [](auto x, auto y, auto z) { return (cpu::LongProduct(x) / z * y).value(); };
  Tensor result = cpu::map_floating(result_type({a, b, c}), quick, a, b, c);
  if (!cpu::all_finite(result)) result = cpu::map_floating(result.dtype(), careful, a, b, c);
  return Record("DivBackward0", result)
      .wrt(a, product_over, b, c)
      .wrt(b, product_over, a, c)
      .wrt(
          c, [](In grad, In a, In b, In c) { return -product_over(grad, product_over(a, b, c), c); }, a, b, c);
}

Tensor operator-(const Tensor& input) {
  refuse_bool(input);
  return Record("NegBackward0", backend::negated(input)).wrt(input, [](In grad) { return -grad; });
}

Scalar factor_for(DType dtype, const Scalar& factor, std::string_view name) {
  if (factor.is_complex() && !is_complex(dtype))
    fail(Fault::dtype, "`", name, "` must be real for a result of dtype ", dtype, ", not ", factor, ".");
  if (is_inexact(dtype)) return factor;
  if (!factor.is_whole())
    fail(Fault::dtype, "`", name, "` must be whole for a result of dtype ", dtype, ", not ", factor, ".");
  return factor.to<int64_t>();
}

Tensor abs(const Tensor& input) {
  if (is_complex(input.dtype())) return modulus(input);
  const auto magnitude = [](auto x) {
    if constexpr (std::is_integral_v<decltype(x)>)
      return x < 0 ? static_cast<int64_t>(-wrapping(x)) : x;
    else
      return math::abs(x);
  };
  return Record("AbsBackward0", cpu::map(input.dtype(), magnitude, input))
      .wrt(
          input, [](In grad, In x) { return grad * sign(x); }, input);
}

Tensor sign(const Tensor& input) {
  const auto signum = [](auto x) { return static_cast<decltype(x)>((x > 0 ? 1 : 0) - (x < 0 ? 1 : 0)); };
  return Record("SignBackward0", cpu::map(input.dtype(), signum, input)).constant_in(input);
}

// At 0^y and Inf^-y the formula gives 0 times infinity, where the derivative is 0.
Tensor pow(const Operand& base, const Operand& exponent) {
  const Tensor power = power_values(base, exponent);
  const auto by_exponent = [](In grad, In x, In y, In result) {
    const Tensor flat = (eq(x, 0) & ge(real(y), 0)) | (isinf(x) & eq(result, 0));
    return grad * conj(result * log(where(flat, 1, cast(x, result.dtype()))));
  };
  const char* name = exponent.is_literal() ? "PowBackward0" : base.is_literal() ? "PowBackward2" : "PowBackward1";
  return Record(name, power)
      .wrt(base, power_gradient, base, exponent)
      .wrt(exponent, by_exponent, base, exponent, power);
}

const Family kArithmetic{
    {"add(input, other, alpha = 1)", add, kInPlace | kPerElement | kComplex},
    {"sub(input, other, alpha = 1)", sub, kInPlace | kPerElement | kComplex},
    {"mul(input, other)", mul, kInPlace | kPerElement | kComplex},
    {"div(input, other, rounding_mode = none)", div, kInPlace | kPerElement | kComplex},
    {"true_divide(input, other)", +[](const Operand& a, const Operand& b) { return a / b; }, kInPlace | kComplex},
    {"neg(input)", +[](In input) { return -input; }, kInPlace | kPerElement | kComplex},
    {"subtract(input, other, alpha = 1)", SameAs{"sub"}, kInPlace},
    {"multiply(input, other)", SameAs{"mul"}, kInPlace},
    {"divide(input, other, rounding_mode = none)", SameAs{"div"}, kInPlace},
    {"negative(input)", SameAs{"neg"}, kInPlace},
    {"abs(input)", abs, kInPlace | kPerElement | kComplex},
    {"sign(input)", sign, kInPlace},
    {"sgn(input)", sgn, kInPlace | kComplex},
    {"pow(input, exponent)", pow, kInPlace | kPerElement | kComplex},
};

}  // namespace qt::ops
