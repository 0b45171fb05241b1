// Comparisons and truth values.
#include <functional>

#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "cpu/map/search.h"
#include "cpu/reduce/reduce.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// Floats are compared in their promoted dtype, so that a float32 0.1 equals the number 0.1. An
// integer tensor is compared with a real number exactly.
template <class F>
Tensor compare(const F& predicate, const Operand& a, const Operand& b) {
  const DType dtype = result_type({a, b});
  const auto is_real_tensor = [](const Tensor& x) { return is_floating(x.dtype()) && !x.is_literal(); };
  if (is_real_tensor(a) || is_real_tensor(b)) {
    const auto rounded = [dtype](const Tensor& x) {
      return compute_dtype(dtype) != dtype ? cpu::converted(x, dtype) : x;
    };
    return cpu::test(dtype, predicate, rounded(a), rounded(b));
  }
  const auto is_whole = [](const Tensor& x) {
    return !is_floating(x.dtype()) || (x.rank() == 0 && x.item().is_whole());
  };
  if (is_whole(a) && is_whole(b)) return cpu::test(DType::int64, predicate, a, b);
  return cpu::test(a.dtype() == DType::int64 || b.dtype() == DType::int64 ? DType::float128 : DType::float64, predicate,
                   a, b);
}

template <class F, class... Inputs>
Tensor test_complex(DType dtype, const F& predicate, const Inputs&... inputs) {
  return visit_complex(dtype,
                       [&](auto zero) { return cpu::map_as<decltype(zero)>(DType::boolean, predicate, inputs...); });
}

template <class F>
Tensor classify(const Tensor& input, const F& predicate) {
  if (is_complex(input.dtype())) return test_complex(input.dtype(), predicate, input);
  return cpu::test(
      input.dtype(), [&](auto x) { return predicate(x); }, input);
}

// A bool is a byte that holds 0 or 1, so one operation on a word serves eight of them.
template <class F>
Tensor combine_truths(const Tensor& a, const Tensor& b) {
  const auto loop = [](void* out, const void* const* in, int64_t count) {
    const auto* x = static_cast<const uint8_t*>(in[0]);
    const auto* y = static_cast<const uint8_t*>(in[1]);
    auto* results = static_cast<uint8_t*>(out);
    constexpr int64_t width = sizeof(uint64_t);
    int64_t i = 0;
    for (; i + width <= count; i += width) {
      uint64_t first;
      uint64_t second;
      std::memcpy(&first, x + i, width);
      std::memcpy(&second, y + i, width);
      first = F{}(first, second);
      std::memcpy(results + i, &first, width);
    }
    for (; i < count; ++i) results[i] = F{}(x[i], y[i]);
  };
  return cpu::run_map(DType::boolean, {a, b}, {DType::boolean, DType::boolean, loop});
}

bool any_is(bool truth, const Tensor& input) {
  return cpu::search_runs(input, DType::boolean, [truth](const void* run, int64_t count) {
    return std::memchr(run, static_cast<int>(truth), count) != nullptr;
  });
}

Tensor logical_xor(const Tensor& a, const Tensor& b) { return combine_truths<std::bit_xor<>>(a, b); }

bool equal(const Operand& a, const Operand& b) { return a.shape() == b.shape() && !any_true(ne(a, b)); }

Tensor isclose(const Operand& a, const Operand& b, const Scalar& rtol, const Scalar& atol, bool equal_nan) {
  if (!(rtol.value() >= 0 && atol.value() >= 0)) fail(Fault::argument, "`rtol` and `atol` cannot be negative.");
  const ScopedValue<bool> unrecorded(context().records_gradients, false);
  const DType dtype = result_type({a, b});
  const Tensor x = cast(a, is_inexact(dtype) ? compute_dtype(dtype) : DType::float128);
  const Tensor y = cast(b, x.dtype());
  const Tensor gap = abs(x - y);
  const Tensor close = eq(a, b) | (isfinite(gap) & le(gap, abs(y) * rtol + atol));
  return equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

bool allclose(const Operand& a, const Operand& b, const Scalar& rtol, const Scalar& atol, bool equal_nan) {
  return !any_true(logical_not(isclose(a, b, rtol, atol, equal_nan)));
}

template <class F>
Tensor bitwise(const Operand& a, const Operand& b) {
  const DType dtype = result_type({a, b});
  if (is_floating(dtype))
    fail(Fault::dtype, "needs integers or bools, not ", dtype, ". An R number needs its L here, as in 3L.");
  return cpu::map_as<int64_t>(dtype, F{}, a, b);
}

Tensor bitwise_not(const Tensor& input) {
  return input.dtype() == DType::boolean ? logical_not(input) : bitwise<std::bit_xor<int64_t>>(input, -1);
}

// As in PyTorch, uint8 stays uint8.
template <bool All>
Truth quantify(const Tensor& input, const std::optional<Dims>& dim, bool keepdim) {
  const Dims dims = dim && dim->empty() ? Dims{} : reduced_dims(input, dim);
  Tensor kept;
  if (length(dims) == input.rank()) {
    kept = cpu::full(Shape(dims.size(), 1), All ? !any_is(false, input) : any_is(true, input), DType::boolean);
  } else {
    const Tensor count = cpu::count_nonzero(input, dims);
    kept = All ? eq(count, reduced_count(input, dims)) : ne(count, 0);
  }
  const Tensor truth = drop_dims(kept, dims, keepdim);
  return {input.dtype() == DType::uint8 ? cast(truth, DType::uint8) : truth};
}

// The uint8 results of rTorch's all(), any(), `&`, `|` and `!`.
Truth as_byte_truth(const Tensor& input) { return {cast(input, DType::uint8)}; }

}  // namespace

Tensor eq(const Operand& a, const Operand& b) {
  if (const DType dtype = result_type({a, b}); is_complex(dtype)) return test_complex(dtype, std::equal_to<>(), a, b);
  return compare([](auto x, auto y) { return x == y; }, a, b);
}
Tensor ne(const Operand& a, const Operand& b) {
  if (const DType dtype = result_type({a, b}); is_complex(dtype))
    return test_complex(dtype, std::not_equal_to<>(), a, b);
  return compare([](auto x, auto y) { return x != y; }, a, b);
}
Tensor lt(const Operand& a, const Operand& b) {
  return compare([](auto x, auto y) { return x < y; }, a, b);
}
Tensor le(const Operand& a, const Operand& b) {
  return compare([](auto x, auto y) { return x <= y; }, a, b);
}

Tensor operator&(const Tensor& a, const Tensor& b) { return combine_truths<std::bit_and<>>(a, b); }

Tensor operator|(const Tensor& a, const Tensor& b) { return combine_truths<std::bit_or<>>(a, b); }

Tensor logical_not(const Tensor& input) { return logical_xor(input, Tensor::scalar(true, DType::boolean)); }

Tensor isnan(const Tensor& input) {
  return classify(input, [](auto x) { return math::isnan(x); });
}
Tensor isinf(const Tensor& input) {
  return classify(input, [](auto x) { return math::isinf(x); });
}
Tensor isfinite(const Tensor& input) {
  return classify(input, [](auto x) { return math::isfinite(x); });
}

bool any_true(const Tensor& input) { return any_is(true, input); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const DType dtype = result_type({a, b});
  const auto choose = [](auto flag, auto x, auto y) { return flag != decltype(flag){} ? x : y; };
  const Tensor first = settle(a, dtype);
  const Tensor second = settle(b, dtype);
  return Record("WhereBackward0", is_complex(dtype) ? cpu::map_complex(dtype, choose, condition, first, second)
                                                    : cpu::map(dtype, choose, condition, first, second))
      .wrt(
          first, [](In grad, In mask) { return where(mask, grad, 0); }, condition)
      .wrt(
          second, [](In grad, In mask) { return where(mask, 0, grad); }, condition);
}

const Family kLogic{
    {"eq(input, other)", eq, kInPlace | kComplex},
    {"ne(input, other)", ne, kInPlace | kComplex},
    {"lt(input, other)", lt, kInPlace},
    {"le(input, other)", le, kInPlace},
    {"gt(input, other)", gt, kInPlace},
    {"ge(input, other)", ge, kInPlace},
    {"equal(input, other)", equal, kComplex},
    {"isclose(input, other, rtol = 1e-5, atol = 1e-8, equal_nan = false)", isclose, kComplex},
    {"allclose(input, other, rtol = 1e-5, atol = 1e-8, equal_nan = false)", allclose, kComplex},
    {"bitwise_and(input, other)", bitwise<std::bit_and<int64_t>>, kInPlace},
    {"bitwise_or(input, other)", bitwise<std::bit_or<int64_t>>, kInPlace},
    {"bitwise_xor(input, other)", bitwise<std::bit_xor<int64_t>>, kInPlace},
    {"bitwise_not(input)", bitwise_not, kInPlace},
    {"isnan(input)", isnan, kComplex},
    {"isinf(input)", isinf, kComplex},
    {"isfinite(input)", isfinite, kComplex},
    {"logical_and(input, other)", +[](const Operand& a, const Operand& b) { return a & b; }, kInPlace | kComplex},
    {"logical_or(input, other)", +[](const Operand& a, const Operand& b) { return a | b; }, kInPlace | kComplex},
    {"logical_xor(input, other)", +[](const Operand& a, const Operand& b) { return logical_xor(a, b); },
     kInPlace | kComplex},
    {"logical_not(input)", logical_not, kInPlace | kComplex},
    {"all(input, dim = none, keepdim = false)", quantify<true>, kComplex},
    {"any(input, dim = none, keepdim = false)", quantify<false>, kComplex},
    {"as_byte_truth(x)", as_byte_truth, kInternal},
};

}  // namespace qt::ops
