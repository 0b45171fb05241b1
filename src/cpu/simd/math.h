// Elementwise loops on float and double. The functions are within 3 ulp, and exp within 1.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

template <class T>
class FloatLoops {
 public:
  static constexpr FloatKernels<T> table() {
    FloatKernels<T> loops{};
    loops.exp = map<exp>;
    loops.tanh = map<tanh>;
    loops.sigmoid = map<sigmoid>;
    loops.softmax = softmax;
    loops.box_muller = box_muller;
    loops.adam = adam;
    return loops;
  }

  using V = Vector<T>;
  static constexpr bool kIsFloat = std::is_same_v<T, float>;
  using Integer = std::conditional_t<kIsFloat, int32_t, int64_t>;
  using Integers = Vector<Integer>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();
  // Adding it rounds to a whole number, which is then the sum's last bits.
  static constexpr T kRounder = T{1.5} * (Integer{1} << kFractionBits);
  // Each head is short enough that its product with a count of steps is exact.
  static constexpr T kLn2Head = kIsFloat ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  static constexpr T kLn2Tail = kIsFloat ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;
  static constexpr T kQuarterTurnHead = kIsFloat ? 0x1.921fp0 : 0x1.921fb544p0;
  static constexpr T kQuarterTurnTail = kIsFloat ? 0x1.6a8886p-17 : 0x1.0b4611a626331p-34;

  static constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

  // The sum of x^k / (First + k Step)!, up to Last!.
  template <int First, int Step, int Last>
  [[gnu::always_inline]] static V taylor(V x) {
    constexpr auto coefficient = static_cast<T>(inverse_factorial(First));
    if constexpr (First >= Last) {
      return splat(coefficient);
    } else {
      return taylor<First + Step, Step, Last>(x) * x + coefficient;
    }
  }

  [[gnu::always_inline]] static V power_of_two(Integers n) { return bits_as<V>((n + kBias) << kFractionBits); }
  [[gnu::always_inline]] static Integers sign_bits(V x) {
    return bits_as<Integers>(x) & std::numeric_limits<Integer>::min();
  }
  [[gnu::always_inline]] static V flipped(V x, Integers signs) { return bits_as<V>(bits_as<Integers>(x) ^ signs); }

  [[gnu::always_inline]] static V nearest_whole(V x, Integers& whole) {
    const V shifted = x + kRounder;
    whole = bits_as<Integers>(shifted) - bits_as<Integers>(splat(kRounder));
    return shifted - kRounder;
  }

  // exp(x) = 2^power (1 + the result).
  [[gnu::always_inline]] static V reduced_expm1(V x, Integers& power) {
    const V steps = nearest_whole(x * static_cast<T>(1.4426950408889634), power);
    power = x == x ? power : 0;
    const V rest = x - steps * kLn2Head - steps * kLn2Tail;
    return rest + rest * rest * taylor < 2, 1, kIsFloat ? 7 : 13 > (rest);
  }

  // Two scalings reach subnormal and infinite results. Those that vanish are not computed, since underflow is slow.
  [[gnu::always_inline]] static V exp(V x) {
    const Integers vanishes = x < (kIsFloat ? -104 : -746);
    Integers power;
    const V excess = reduced_expm1(vanishes ? 0 : smaller(splat<T>(kIsFloat ? 89 : 710), x), power);
    const Integers half = power >> 1;
    return vanishes ? 0 : (excess + 1) * power_of_two(half) * power_of_two(power - half);
  }

  [[gnu::always_inline]] static V tanh(V x) {
    Integers power;
    const V excess = reduced_expm1(2 * smaller(splat<T>(20), flipped(x, sign_bits(x))), power);
    const V growth = power_of_two(power) * excess + (power_of_two(power) - 1);
    return flipped(growth / (growth + 2), sign_bits(x));
  }

  [[gnu::always_inline]] static V sigmoid(V x) {
    const V small = exp(-flipped(x, sign_bits(x)));
    return (x > 0 ? 1 : small) / (1 + small);
  }

  template <V (*F)(V)>
  [[gnu::flatten]] static void map(int64_t count, const T* x, T* y) {
    for_each_vector<V>(count, x, T{},
                       [y](V vector, int64_t i, int64_t filled) { store_first(y + i, F(vector), filled); });
  }

  // The largest term is 1. Keeping it out of the sum saves the digits of a logarithm near zero.
  [[gnu::flatten]] static void softmax(int64_t count, const T* x, T* y, bool logarithmic) {
    V tops = splat(-kInfinity);
    for_each_vector<V>(count, x, -kInfinity, [&](V vector, int64_t, int64_t) { tops = larger(vector, tops); });
    T top = tops[0];
    for (int lane = 1; lane < kWidth<T>; ++lane) top = tops[lane] > top ? tops[lane] : top;

    constexpr int64_t block = 32 * kWidth<T>;
    double excess = -1;
    double rest = 0;
    for (int64_t first = 0; first < count; first += block) {
      V ties{};
      V sums{};
      for_each_vector<V>(count - first < block ? count - first : block, x + first, -kInfinity,
                         [&](V vector, int64_t i, int64_t filled) {
                           const V power = exp(vector - top);
                           ties += vector == top ? power : 0;
                           sums += vector == top ? 0 : power;
                           if (!logarithmic) store_first(y + first + i, power, filled);
                         });
      for (int lane = 0; lane < kWidth<T>; ++lane) {
        excess += ties[lane];
        rest += sums[lane];
      }
    }
    excess += rest;
    const auto factor = static_cast<T>(logarithmic ? __builtin_log1p(excess) : 1 / (1 + excess));
    for_each_vector<V>(count, logarithmic ? x : y, T{}, [&](V vector, int64_t i, int64_t filled) {
      store_first(y + i, logarithmic ? vector - top - factor : vector * factor, filled);
    });
  }

  // For a positive normal number: 2 atanh((m - 1) / (m + 1)), with m scaled to within sqrt(2) of 1.
  [[gnu::always_inline]] static V log(V x) {
    const Integers power =
        (bits_as<Integers>(x) - bits_as<Integers>(splat(static_cast<T>(0.7071067811865476)))) >> kFractionBits;
    const V m = x * power_of_two(-power);
    const V ratio = (m - 1) / (m + 1);
    V series{};
#pragma GCC unroll 16
    for (int k = kIsFloat ? 9 : 21; k > 0; k -= 2) series = series * (ratio * ratio) + T{2} / static_cast<T>(k);
    const V steps = bits_as<V>(power + bits_as<Integers>(splat(kRounder))) - kRounder;
    return steps * kLn2Head + (steps * kLn2Tail + ratio * series);
  }

  static void box_muller(int64_t count, T* first, T* second, T mean, T deviation) {
    for (int64_t i = 0; i < count; i += kWidth<T>) {
      const V radius = Level::sqrt(0 - 2 * log(1 - load<V>(first + i)));
      const V angle = load<V>(second + i) * static_cast<T>(6.283185307179586);
      Integers quarters;
      const V steps = nearest_whole(angle * static_cast<T>(0.6366197723675814), quarters);
      const V rest = angle - steps * kQuarterTurnHead - steps * kQuarterTurnTail;
      const V sine = rest * taylor < 1, 2, kIsFloat ? 9 : 17 > (-rest * rest);
      const V cosine = taylor < 0, 2, kIsFloat ? 10 : 16 > (-rest * rest);
      const V x = (quarters & 1) != 0 ? -sine : cosine;
      const V y = (quarters & 1) != 0 ? cosine : sine;
      const V length = (quarters & 2) != 0 ? -radius : radius;
      store(first + i, length * x * deviation + mean);
      store(second + i, length * y * deviation + mean);
    }
  }

  static int64_t adam(int64_t count, const AdamStep<T>& given, T* values, const T* grads, T* averages, T* squares) {
    const AdamStep<T> step = given;
    int64_t i = 0;
    for (; i + kWidth<T> <= count; i += kWidth<T>) {
      const auto value = load<V>(values + i);
      auto grad = load<V>(grads + i) * step.sign;
      if (step.decay != 0) grad += value * step.decay;
      auto average = load<V>(averages + i);
      average += (grad - average) * step.fresh_average;
      const auto square = load<V>(squares + i) * step.kept_square + grad * grad * step.fresh_square;
      store(averages + i, average);
      store(squares + i, square);
      store(values + i, value * step.shrink - average * step.rate / (Level::sqrt(square) * step.correction + step.eps));
    }
    return i;
  }
};

// Floats add in double.
inline double sum_floats(int64_t count, const float* x) {
  constexpr int ways = 4;
  Doubles sums[ways] = {};
  int64_t i = 0;
  for (; i + ways * kWidth<double> <= count; i += ways * kWidth<double>) {
#pragma GCC unroll 4
    for (int w = 0; w < ways; ++w) sums[w] += Level::widen(load<Floats>(x + i + w * kWidth<double>));
  }
  const Doubles joined = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double total = 0;
  for (int lane = 0; lane < kWidth<double>; ++lane) total += joined[lane];
  for (; i < count; ++i) total += x[i];
  return total;
}

template <int Rows>
void add_some_rows(const float* x, int64_t stride, int64_t count, double* totals) {
  int64_t i = 0;
  for (; i + kWidth<double> <= count; i += kWidth<double>) {
    auto sums = load<Doubles>(totals + i);
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) sums += Level::widen(load<Floats>(x + r * stride + i));
    store(totals + i, sums);
  }
  for (; i < count; ++i) {
    for (int r = 0; r < Rows; ++r) totals[i] += x[r * stride + i];
  }
}

inline void add_rows(Matrix<const float> x, double* totals) {
  int64_t r = 0;
  for (; r + 4 <= x.rows; r += 4) add_some_rows<4>(x.data + r * x.row_stride, x.row_stride, x.columns, totals);
  for (; r < x.rows; ++r) add_some_rows<1>(x.data + r * x.row_stride, x.row_stride, x.columns, totals);
}

constexpr SumKernels sum_table() { return {sum_floats, add_rows}; }

// These four are the conversions of number/half.h, without branches.
using Bits = Vector<uint32_t>;
using Halves = VectorType<uint16_t, Level::kBytes / 2>::Type;

template <Halves (*F)(Bits)>
void narrow(int64_t count, const float* x, uint16_t* y) {
  for_each_vector<Vector<float>>(count, x, 0.0F, [y](Vector<float> vector, int64_t i, int64_t filled) {
    store_first(y + i, F(bits_as<Bits>(vector)), filled);
  });
}

template <Bits (*F)(Bits)>
void widen(int64_t count, const uint16_t* x, float* y) {
  for_each_vector<Halves>(count, x, uint16_t{}, [y](Halves vector, int64_t i, int64_t filled) {
    store_first(y + i, F(__builtin_convertvector(vector, Bits)), filled);
  });
}

inline constexpr uint32_t kHalfRebias = (127 - 15) << 23;

[[gnu::always_inline]] inline Halves to_float16(Bits raw) {
  const Bits magnitude = raw & 0x7fffffff;
  const auto size = bits_as<Vector<int32_t>>(magnitude);
  const Bits subnormal = bits_as<Bits>(bits_as<Vector<float>>(magnitude) + 0.5F) - 0x3f000000;
  const Bits normal = (magnitude - kHalfRebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const Bits beyond = size > 0x7f800000 ? Bits{} + 0x7e00 : Bits{} + 0x7c00;
  return __builtin_convertvector((size >= 0x47800000  ? beyond
                                  : size < 0x38800000 ? subnormal
                                                      : normal) |
                                     (raw >> 16 & 0x8000),
                                 Halves);
}

[[gnu::always_inline]] inline Bits from_float16(Bits half) {
  const auto size = bits_as<Vector<int32_t>>(half & 0x7fff);
  const Bits normal = ((half & 0x7fff) << 13) + kHalfRebias;
  const Bits subnormal = bits_as<Bits>(__builtin_convertvector(size, Vector<float>) * 0x1p-24F);
  return (size >= 0x7c00 ? normal + kHalfRebias : size < 0x400 ? subnormal : normal) | (half & 0x8000) << 16;
}

[[gnu::always_inline]] inline Halves to_bfloat16(Bits raw) {
  const Bits rounded = (raw + 0x7fff + (raw >> 16 & 1)) >> 16;
  return __builtin_convertvector(bits_as<Vector<int32_t>>(raw & 0x7fffffff) > 0x7f800000 ? Bits{} + 0x7fc0 : rounded,
                                 Halves);
}

[[gnu::always_inline]] inline Bits from_bfloat16(Bits half) { return half << 16; }

template <Halves (*To)(Bits), Bits (*From)(Bits)>
constexpr HalfKernels half_table() {
  return {narrow<To>, widen<From>};
}

}  // namespace
}  // namespace qt::cpu
