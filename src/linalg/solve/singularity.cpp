#include "linalg/solve/singularity.h"

#include <algorithm>
#include <vector>

#include "number/complex.h"
#include "number/convert.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::linalg {
namespace {

using cpu::Matrix;

// Far from any power of two, so that the round numbers of real matrices are no multiples of them. Each leaves 5
// over a multiple of 8, so 2^((prime - 1) / 4) is a square root of -1, which serves as the image of i.
constexpr uint64_t kPrimes[kPrimeCount] = {795315742108477, 974263518840173};

class PrimeField {
 public:
  explicit PrimeField(uint64_t prime) : prime_(prime) {
    for (int i = 0; i < kTableSize; ++i) {
      small_powers_[i] = i == 0 ? 1 : reduce(Uint128{small_powers_[i - 1]} * 2);
    }
    const uint64_t step = reduce(Uint128{small_powers_[kTableSize - 1]} * 2);
    for (int i = 0; i < kTableSize; ++i) large_powers_[i] = i == 0 ? 1 : multiply(large_powers_[i - 1], step);
  }

  uint64_t reduce(Uint128 x) const { return low_word(x % prime_); }
  uint64_t multiply(uint64_t a, uint64_t b) const { return reduce(Uint128{a} * b); }
  uint64_t negate(uint64_t a) const { return a == 0 ? 0 : prime_ - a; }
  uint64_t invert(uint64_t a) const { return raise(a, prime_ - 2); }
  uint64_t imaginary_unit() const { return raise(2, (prime_ - 1) / 4); }
  uint64_t raise(uint64_t a, uint64_t power) const {
    uint64_t result = 1;
    for (; power > 0; power /= 2, a = multiply(a, a)) {
      if (power % 2 != 0) result = multiply(result, a);
    }
    return result;
  }

  // The image of x times a fixed power of two, which makes every quad whole.
  uint64_t image(Quad x) const {
    if (x.is_zero()) return 0;
    const auto [significand, exponent] = x.parts();
    const int power = exponent + Quad::kBias + Quad::kFractionBits;
    const uint64_t scale = multiply(small_powers_[power % kTableSize], large_powers_[power / kTableSize]);
    const uint64_t magnitude = multiply(reduce(significand), scale);
    return x.is_negative() ? negate(magnitude) : magnitude;
  }

  // a + x . y. Products have 100 bits, so 2^28 of them sum without reduction.
  uint64_t add_dot(uint64_t a, const uint64_t* x, const uint64_t* y, int64_t count) const {
    Uint128 sum = a;
#pragma GCC unroll 4
    for (int64_t p = 0; p < count; ++p) sum += Uint128{x[p]} * y[p];
    return reduce(sum);
  }

 private:
  static constexpr int kTableSize = 192;  // Its square exceeds the count of quad exponents.
  uint64_t prime_;
  uint64_t small_powers_[kTableSize] = {};
  uint64_t large_powers_[kTableSize] = {};
};

// Crout's elimination. `lower` gathers -L by rows, and `upper` gathers U by columns.
int64_t rank_of(const PrimeField& field, Matrix<uint64_t> lower) {
  const int64_t n = lower.rows;
  const Buffer<uint64_t> buffer(n * n);
  const auto upper = Matrix<uint64_t>::row_major(buffer.data(), n, n);
  int64_t rank = 0;
  for (int64_t j = 0; j < n; ++j) {
    check_interrupt();
    const int64_t grain = grain_for(2 * rank + 100);
    parallel_each(n - rank, grain, [&](int64_t i) {
      lower(rank + i, j) = field.add_dot(lower(rank + i, j), &lower(rank + i, 0), &upper(j, 0), rank);
    });
    int64_t pivot = rank;
    while (pivot < n && lower(pivot, j) == 0) ++pivot;
    if (pivot == n) continue;
    if (pivot != rank) std::swap_ranges(&lower(rank, 0), &lower(rank, 0) + n, &lower(pivot, 0));
    const uint64_t factor = field.negate(field.invert(lower(rank, j)));
    parallel_each(n - rank - 1, grain, [&](int64_t index) {
      const int64_t k = rank + 1 + index;
      lower(k, rank) = field.multiply(lower(k, j), factor);
      if (k > j) upper(k, rank) = field.add_dot(lower(rank, k), &lower(rank, 0), &upper(k, 0), rank);
    });
    ++rank;
  }
  return rank;
}

template <class T>
void take_images(const PrimeField& field, Matrix<const T> a, Matrix<uint64_t> images) {
  const uint64_t unit = kIsComplex<T> ? field.imaginary_unit() : 0;
  parallel_each(a.rows, grain_for(100 * a.columns), [&](int64_t i) {
    for (int64_t j = 0; j < a.columns; ++j) {
      images(i, j) = field.image(convert<Quad>(math::real(a(i, j))));
      if constexpr (kIsComplex<T>)
        images(i, j) = field.reduce(images(i, j) + Uint128{unit} * field.image(convert<Quad>(a(i, j).im)));
    }
  });
}

int64_t rank_of_square(const PrimeField& field, Matrix<uint64_t> a) {
  const int64_t n = a.rows;
  const Buffer<uint64_t> buffer(n * n);
  const auto transposed = Matrix<uint64_t>::row_major(buffer.data(), n, n);
  parallel_each(n, grain_for(n * n), [&](int64_t j) {
    std::vector<uint64_t> column(n);
    for (int64_t i = 0; i < n; ++i) column[i] = a(i, j);
    for (int64_t i = 0; i < n; ++i) transposed(j, i) = field.add_dot(0, &a(i, 0), column.data(), n);
  });
  return rank_of(field, transposed);
}

// `upper` gathers the finished top rows of `later` by columns.
void eliminate_residues(const PrimeField& field, Matrix<const uint64_t> lower, Matrix<uint64_t> later) {
  const int64_t steps = lower.columns;
  if (steps == 0) return;
  const Buffer<uint64_t> buffer(later.columns * steps);
  const auto upper = Matrix<uint64_t>::row_major(buffer.data(), later.columns, steps);
  const auto finish_row = [&](int64_t i) {
    for (int64_t j = 0; j < later.columns; ++j) {
      later(i, j) = field.add_dot(later(i, j), &lower(i, 0), &upper(j, 0), std::min(i, steps));
      if (i < steps) upper(j, i) = later(i, j);
    }
  };
  for (int64_t i = 0; i < steps; ++i) finish_row(i);
  parallel_each(later.rows - steps, grain_for(later.columns * (steps + 50)), [&](int64_t i) { finish_row(steps + i); });
}

}  // namespace

void take_residues(int64_t prime, Matrix<const Quad> a, Matrix<uint64_t> residues) {
  take_images(PrimeField(kPrimes[prime]), a, residues);
}

bool factor_residues(int64_t prime, Matrix<uint64_t> panel, int64_t* pivots) {
  const PrimeField field(kPrimes[prime]);
  for (int64_t j = 0; j < panel.columns; ++j) {
    eliminate_residues(field, panel.column_range(0, j), panel.column_range(j, 1));
    int64_t pivot = j;
    while (pivot < panel.rows && panel(pivot, j) == 0) ++pivot;
    if (pivot == panel.rows) return false;
    pivots[j] = pivot;
    if (pivot != j) std::swap_ranges(&panel(j, 0), &panel(j, 0) + panel.columns, &panel(pivot, 0));
    const uint64_t factor = field.negate(field.invert(panel(j, j)));
    for (int64_t i = j + 1; i < panel.rows; ++i) panel(i, j) = field.multiply(panel(i, j), factor);
  }
  return true;
}

void update_residues(int64_t prime, Matrix<const uint64_t> factored, Matrix<uint64_t> later) {
  eliminate_residues(PrimeField(kPrimes[prime]), factored, later);
}

template <class T>
bool is_exactly_singular(Matrix<const T> a) {
  const Buffer<uint64_t> buffer(a.rows * a.rows);
  const auto images = Matrix<uint64_t>::row_major(buffer.data(), a.rows, a.rows);
  return std::all_of(std::begin(kPrimes), std::end(kPrimes), [&](uint64_t prime) {
    const PrimeField field(prime);
    take_images(field, a, images);
    return rank_of(field, images) < a.rows;
  });
}

template <class T>
ExactRanks exact_ranks(Matrix<const T> a) {
  const Buffer<uint64_t> buffer(a.rows * a.rows);
  const auto images = Matrix<uint64_t>::row_major(buffer.data(), a.rows, a.rows);
  ExactRanks ranks{0, 0};
  for (const uint64_t prime : kPrimes) {
    const PrimeField field(prime);
    take_images(field, a, images);
    ranks.of_square = std::max(ranks.of_square, rank_of_square(field, images));
    ranks.own = std::max(ranks.own, rank_of(field, images));
  }
  return ranks;
}

template ExactRanks exact_ranks(Matrix<const Complex<double>>);
template ExactRanks exact_ranks(Matrix<const Complex<Quad>>);
template bool is_exactly_singular(Matrix<const float>);
template bool is_exactly_singular(Matrix<const double>);
template bool is_exactly_singular(Matrix<const Quad>);
template bool is_exactly_singular(Matrix<const Complex<float>>);
template bool is_exactly_singular(Matrix<const Complex<double>>);
template bool is_exactly_singular(Matrix<const Complex<Quad>>);

}  // namespace qt::linalg
