// The steps of factorizations on a matrix that is held as panels of whole columns, for distribute(). They change a
// panel in place, and have no gradients. `first` is the row at which a factored panel meets the diagonal.
//
// Public ops would round each entry at every step, and lose digits that the local solve keeps. So a quad panel that is
// not finished has `guards`, an int32 tensor of its shape: see cpu/quad_product/guards.h.
#include "linalg/solve/cholesky.h"
#include "linalg/solve/lu.h"
#include "linalg/solve/scaling.h"
#include "linalg/solve/singularity.h"
#include "ops/linalg/linalg.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace qt::ops {
namespace {

using MaybeTensor = std::optional<Tensor>;

template <class T>
cpu::Matrix<T> panel_matrix(const Tensor& panel) {
  if (panel.rank() != 2 || panel.dtype() != dtype_of<std::remove_const_t<T>>() || panel.numel() == 0)
    fail(Fault::argument, "a panel has the wrong dtype or shape.");
  const cpu::Matrix<T> a = Batch<T>(panel, {})[0];
  if ((a.columns > 1 && a.column_stride != 1) || (a.rows > 1 && a.row_stride != a.columns))
    fail(Fault::argument, "a panel must be stored by rows.");
  return cpu::Matrix<T>::row_major(a.data, a.rows, a.columns);
}

template <class T>
cpu::Matrix<T> panel_rows(cpu::Matrix<T> a, int64_t first, int64_t count) {
  if (first < 0 || count < 0 || first + count > a.rows) fail(Fault::index, "a panel has too few rows.");
  return a.row_range(first, count);
}

template <class T>
cpu::Matrix<T> rows_from(cpu::Matrix<T> a, int64_t first, int64_t least) {
  return panel_rows(a, first, std::max(least, a.rows - first));
}

cpu::Matrix<uint64_t> residue_matrix(const Tensor& panel) {
  const auto a = panel_matrix<int64_t>(panel);
  return cpu::Matrix<uint64_t>::row_major(reinterpret_cast<uint64_t*>(a.data), a.rows, a.columns);
}

int64_t checked_prime(int64_t prime) {
  if (prime < 1 || prime > linalg::kPrimeCount) fail(Fault::argument, "there is no prime ", prime, ".");
  return prime - 1;
}

// Without a tensor, the bits last for this step alone.
template <class T>
cpu::Guards<T> panel_guards(cpu::Matrix<T> a, const MaybeTensor& guards) {
  if (!guards) return cpu::Guards<T>(a);
  if (guards->shape() != Shape{a.rows, a.columns}) fail(Fault::shape, "the guards do not fit the panel.");
  return cpu::Guards<T>(a, reinterpret_cast<uint32_t*>(panel_matrix<int32_t>(*guards).data));
}

// Calls exchange(i, j) for the swaps of a panel's rows, or for those that undo them.
void for_each_swap(const Tensor& pivots, int64_t rows, bool undo, FunctionRef<void(int64_t, int64_t)> exchange) {
  const Tensor swaps = cpu::packed(pivots, DType::int64);
  const auto* swap = swaps.read<int64_t>();
  for (int64_t step = 0; step < swaps.numel(); ++step) {
    const int64_t i = undo ? swaps.numel() - 1 - step : step;
    if (swap[i] < i || swap[i] >= rows) fail(Fault::index, "a pivot is outside the panel.");
    exchange(i, swap[i]);
  }
}

// Factors the rows from `first` on, and returns the pivots, which count from there.
Tensor panel_lu(const Tensor& panel, const MaybeTensor& guards, int64_t first) {
  Tensor pivots = zeros({panel.size(-1)}, DType::int64);
  visit_floating(panel.dtype(), [&](auto zero) {
    const auto a = panel_matrix<decltype(zero)>(panel);
    linalg::factor_lu(rows_from(a, first, a.columns), pivots.write<int64_t>(), panel_guards(a, guards));
  });
  return pivots;
}

// Finishes the block on the diagonal, once the rows above it are finished. Returns 0, or the order within the block of
// the first minor that is not positive.
int64_t panel_cholesky(const Tensor& panel, int64_t first) {
  return visit_floating(panel.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto a = panel_matrix<T>(panel);
    const int64_t order = linalg::continue_cholesky<T>(panel_rows(a, first, a.columns), a.row_range(0, first));
    for (int64_t i = 1; first + i < a.rows; ++i) std::fill_n(&a(first + i, 0), std::min(i, a.columns), T{});
    return order;
  });
}

// One panel's part in solving with a triangle, or with its transpose. With pivots, `factor` is the panel's part of a
// unit lower triangle, from `first` down. Without, it is its part of an upper triangle.
void panel_substitute(const Tensor& panel, const MaybeTensor& guards, const Tensor& factor, const MaybeTensor& pivots,
                      int64_t first, bool transposed) {
  visit_floating(panel.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto x = panel_matrix<T>(panel);
    const auto f = panel_matrix<const T>(factor);
    const bool lower = pivots.has_value();
    const int64_t width = f.columns;
    const auto met = panel_rows(x, lower ? first : 0, f.rows);
    const auto corner = panel_rows(f, lower ? 0 : first, width);
    const auto side = f.row_range(lower ? width : 0, f.rows - width);
    const auto solved = panel_rows(x, first, width);
    const auto rest = met.row_range(lower ? width : 0, side.rows);
    const cpu::Guards<T> bits = panel_guards(transposed && !guards ? solved : x, guards);
    const auto triangle = lower != transposed ? linalg::Triangle::lower : linalg::Triangle::upper;
    const auto diagonal = lower ? linalg::Diagonal::unit : linalg::Diagonal::stored;
    if (transposed) {
      if (side.rows > 0) cpu::subtract_product(solved, side.transposed(), cpu::Matrix<const T>(rest), bits);
      linalg::solve_triangular<T>(corner.transposed(), triangle, diagonal, solved, bits);
      if (lower) for_each_swap(*pivots, met.rows, true, [&](int64_t i, int64_t j) { linalg::swap_rows(met, i, j); });
      return;
    }
    if (lower) {
      for_each_swap(*pivots, met.rows, false, [&](int64_t i, int64_t j) {
        linalg::swap_rows(met, i, j);
        bits.swap_rows(met, i, j);
      });
    }
    linalg::solve_triangular<T>(corner, triangle, diagonal, solved, bits);
    if (side.rows > 0) cpu::subtract_product(rest, side, cpu::Matrix<const T>(solved), bits);
  });
}

// The next three do the same for the exact test of singularity, on int64 residues.
Tensor panel_residues(const Tensor& panel, int64_t prime) {
  const Tensor quads = cpu::packed(panel, DType::float128);
  Tensor residues = Tensor::uninitialized(panel.shape(), DType::int64);
  linalg::take_residues(checked_prime(prime), panel_matrix<const Quad>(quads), residue_matrix(residues));
  return residues;
}

// None, if a pivot is zero.
Value panel_residue_lu(const Tensor& panel, int64_t first, int64_t prime) {
  const auto a = residue_matrix(panel);
  const Tensor pivots = zeros({a.columns}, DType::int64);
  const bool regular =
      linalg::factor_residues(checked_prime(prime), rows_from(a, first, a.columns), pivots.write<int64_t>());
  return regular ? pivots : Tensor();
}

void panel_residue_update(const Tensor& panel, const Tensor& factor, const Tensor& pivots, int64_t first,
                          int64_t prime) {
  const auto f = residue_matrix(factor);
  const auto met = panel_rows(residue_matrix(panel), first, f.rows);
  for_each_swap(pivots, met.rows, false, [&](int64_t i, int64_t j) { linalg::swap_rows(met, i, j); });
  linalg::update_residues(checked_prime(prime), rows_from(f, 0, f.columns), met);
}

// floor(log2 |x|) as int32, with kNoExponent for zeros and for what is not finite.
Tensor panel_exponents(const Tensor& panel) {
  Tensor exponents = Tensor::uninitialized(panel.shape(), DType::int32);
  const Tensor packed = cpu::packed(panel, panel.dtype());
  visit_floating(panel.dtype(), [&](auto zero) {
    const auto a = panel_matrix<const decltype(zero)>(packed);
    linalg::for_each_entry(a, [a, to = panel_matrix<int32_t>(exponents)](int64_t i, int64_t j) {
      to(i, j) = math::isfinite(a(i, j)) ? linalg::exponent_of(a(i, j)) : linalg::kNoExponent;
    });
  });
  return exponents;
}

// The largest of exponents(i, j) + powers[j] in each row. The exponents may be transposed.
Tensor panel_row_maxima(const Tensor& exponents, const Indices& powers) {
  if (exponents.dtype() != DType::int32 || exponents.rank() != 2 || exponents.size(1) != powers.numel())
    fail(Fault::shape, "the powers do not fit the exponents.");
  const Tensor packed = cpu::packed(powers, DType::int32);
  const auto* first = packed.read<int32_t>();
  const std::vector<int> maxima =
      linalg::row_maxima(Batch<const int32_t>(exponents, {})[0], {first, first + packed.numel()});
  Tensor result = Tensor::uninitialized({exponents.size(0)}, DType::int32);
  std::copy(maxima.begin(), maxima.end(), result.write<int32_t>());
  return result;
}

// Cutting a quad short is several times as fast as rounding it to a double.
double rough_size(Quad x) {
  constexpr int fraction_bits = std::numeric_limits<double>::digits - 1;
  const int power = x.biased_exponent() - Quad::kBias;
  if (std::abs(power) > -std::numeric_limits<double>::min_exponent) return std::abs(static_cast<double>(x));
  const auto fraction = static_cast<uint64_t>(x.bits() << (128 - Quad::kFractionBits) >> (128 - fraction_bits));
  return linalg::scaled_by(bit_cast<double>(bit_cast<uint64_t>(1.0) | fraction), power);
}

double rough_size(double x) { return std::abs(x); }

// The sum of the magnitudes in each row, as doubles. It saves the two panels that public ops would make.
Tensor panel_row_sums(const Tensor& panel) {
  Tensor sums = zeros({panel.size(0)}, DType::float64);
  visit_floating(panel.dtype(), [&](auto zero) {
    const auto a = panel_matrix<const decltype(zero)>(panel);
    linalg::for_each_entry(a, [a, to = sums.write<double>()](int64_t i, int64_t j) { to[i] += rough_size(a(i, j)); });
  });
  return sums;
}

// A copy with entry (i, j) times 2^(rows[i] + columns[j]).
Tensor panel_scaled(const Tensor& panel, const Indices& rows, const Indices& columns) {
  if (panel.shape() != Shape{rows.numel(), columns.numel()}) fail(Fault::shape, "the powers do not fit the panel.");
  Tensor result = Tensor::uninitialized(panel.shape(), panel.dtype());
  const Tensor packed[] = {cpu::packed(panel, panel.dtype()), cpu::packed(rows, DType::int32),
                           cpu::packed(columns, DType::int32)};
  const auto* of_row = packed[1].read<int32_t>();
  const auto* of_column = packed[2].read<int32_t>();
  visit_floating(panel.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto a = panel_matrix<const T>(packed[0]);
    linalg::for_each_entry(a, [=, to = panel_matrix<T>(result)](int64_t i, int64_t j) {
      to(i, j) = linalg::scaled_by(a(i, j), of_row[i] + of_column[j]);
    });
  });
  return result;
}

// The rows of the result are the members of a linalg::Scaling. None, if there is no such scaling.
Value scaling_by_matching(const Tensor& exponents) {
  const auto a = panel_matrix<const int32_t>(exponents);
  if (a.rows != a.columns) fail(Fault::shape, "needs a square matrix.");
  const std::optional<linalg::Scaling> scaling = linalg::matching_scaling(a);
  if (!scaling) return {};
  Tensor result = Tensor::uninitialized({4, a.rows}, DType::int64);
  auto* next = std::copy_n(scaling->rows.begin(), a.rows, result.write<int64_t>());
  next = std::copy_n(scaling->columns.begin(), a.rows, next);
  next = std::copy_n(scaling->row_order.begin(), a.rows, next);
  std::copy_n(scaling->column_order.begin(), a.rows, next);
  return result;
}

// For a worker. Left to itself, glibc keeps several freed messages of up to 32 MB for each thread that has had one.
void unmap_freed_messages() {
#ifdef __GLIBC__
  constexpr int least_bytes = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, least_bytes);
#endif
}

const Family kPanels{
    {"panel_lu(panel, guards, first)", panel_lu, kInternal},
    {"panel_cholesky(panel, first)", panel_cholesky, kInternal},
    {"panel_substitute(panel, guards, factor, pivots, first, transposed)", panel_substitute, kInternal},
    {"panel_residues(panel, prime)", panel_residues, kInternal},
    {"panel_residue_lu(panel, first, prime)", panel_residue_lu, kInternal},
    {"panel_residue_update(panel, factor, pivots, first, prime)", panel_residue_update, kInternal},
    {"panel_exponents(panel)", panel_exponents, kInternal},
    {"panel_row_maxima(exponents, powers)", panel_row_maxima, kInternal},
    {"panel_row_sums(panel)", panel_row_sums, kInternal},
    {"panel_scaled(panel, rows, columns)", panel_scaled, kInternal},
    {"matching_scaling(exponents)", scaling_by_matching, kInternal},
    {"unmap_freed_messages()", unmap_freed_messages, kInternal},
};

}  // namespace
}  // namespace qt::ops
