// Cuppen's method (1981), and Gu and Eisenstat's for singular values (1995). Each solves two halves, and is left with
// a diagonal matrix and one vector z that joins them.
#include "linalg/orthogonal/divide_and_conquer.h"

#include "linalg/orthogonal/secular.h"
#include "linalg/runs.h"

namespace qt::linalg {
namespace {

// An entry of a unit vector, without the bits that lie far under epsilon. Tiny entries would keep a product from the
// residue route, and deflation has already dropped much larger ones.
Quad coarsened(Quad x) {
  constexpr int finest_place = -134;
  const int dropped = finest_place - (x.biased_exponent() - Quad::kBias - Quad::kFractionBits);
  if (dropped > Quad::kFractionBits) return Quad::zero();
  return dropped > 0 ? Quad::from_bits(x.bits() & ~low_bits(dropped)) : x;
}
double coarsened(double x) { return x; }

// Small halves take a thread each. Large ones go in turn, and use the threads themselves.
template <class F>
void for_each_half(int64_t n, const F& solve) {
  constexpr int64_t least = 32;
  constexpr int64_t most = 160;
  parallel_each(2, n >= least && n <= most ? 1 : 2, solve);
}

// The vectors of two halves, as the rows of a block diagonal matrix. Products skip the zeros that remain.
template <class T>
class Basis {
 public:
  Basis(Matrix<T> rows, int64_t split) : rows_(rows), split_(split), halves_(rows.rows, kSecond) {
    std::fill_n(halves_.begin(), split, kFirst);
  }

  void rotate(int64_t i, int64_t j, T cosine, T sine) {
    halves_[i] = halves_[j] = halves_[i] | halves_[j];
    for (int64_t k = 0; k < rows_.columns; ++k) {
      const T x = rows_(i, k);
      rows_(i, k) = cosine * x - sine * rows_(j, k);
      rows_(j, k) = sine * x + cosine * rows_(j, k);
    }
  }

  // Replaces the chosen rows by their combinations. It scales the rows of `weights` to length 1.
  void combine(const std::vector<int64_t>& chosen, Matrix<T> weights) const {
    parallel_each(weights.rows, grain_for(static_cast<int64_t>(sizeof(T)) * weights.rows), [&](int64_t i) {
      multiply_runs(weights.rows, &weights(i, 0), 1 / column_length(weights.row_range(i, 1).transposed()),
                    &weights(i, 0));
    });
    for (const int half : {kFirst, kSecond}) {
      const Matrix<T> part =
          half == kFirst ? rows_.column_range(0, split_) : rows_.column_range(split_, rows_.columns - split_);
      std::vector<int64_t> used;
      for (int64_t k = 0; k < weights.rows; ++k) {
        if ((halves_[chosen[k]] & half) != 0) used.push_back(k);
      }
      const Dense<T> a(weights.rows, static_cast<int64_t>(used.size()));
      const Dense<T> b(a.columns, part.columns);
      const Dense<T> product(a.rows, b.columns);
      for_each_entry(a, [&](int64_t i, int64_t k) { a(i, k) = coarsened(weights(i, used[k])); });
      for_each_entry(b, [&](int64_t k, int64_t j) { b(k, j) = coarsened(part(chosen[used[k]], j)); });
      gemm<T>(product, a, b);
      for_each_entry(product, [&](int64_t i, int64_t j) { part(chosen[i], j) = product(i, j); });
    }
  }

 private:
  static constexpr int kFirst = 1;
  static constexpr int kSecond = 2;

  Matrix<T> rows_;
  int64_t split_;
  std::vector<int> halves_;
};

// Anything smaller counts as zero, so that no rotation is made from subnormal numbers. The whole matrix is far larger.
template <class T>
T negligible() {
  return scaled_by(T{1}, 2 * std::numeric_limits<T>::digits - float_format(dtype_of<T>()).max_exponent);
}

template <class T>
T largest_magnitude(const T* x, int64_t count) {
  T largest{};
  for (int64_t i = 0; i < count; ++i) largest = std::max(largest, math::abs(x[i]));
  return largest;
}

// Returns, in increasing order of d, the positions that still need the secular equation. The others are already
// solved to within the tolerance: their z is tiny, or a rotation has moved it into a close neighbour.
template <class T, class Rotate>
std::vector<int64_t> deflate(T* d, std::vector<T>& z, T coupling, T norm, int64_t skipped, const Rotate& rotate) {
  const T tolerance = std::max(norm * std::numeric_limits<T>::epsilon(), negligible<T>());
  std::vector<int64_t> kept;
  for (const int64_t j : increasing_order(d, static_cast<int64_t>(z.size()))) {
    if (j == skipped || coupling * math::abs(z[j]) <= tolerance) continue;
    if (!kept.empty()) {
      const int64_t i = kept.back();
      const T length = math::hypot(z[i], z[j]);
      const T cosine = z[j] / length;
      const T sine = z[i] / length;
      const T gap = d[j] - d[i];
      if (math::abs(gap * cosine * sine) <= tolerance) {
        rotate(i, j, cosine, sine);
        z[j] = length;
        d[i] += gap * sine * sine;
        d[j] -= gap * sine * sine;
        kept.pop_back();
      }
    }
    kept.push_back(j);
  }
  return kept;
}

template <class T>
void eigen(T* d, const T* beside, Matrix<T> vectors) {
  const int64_t n = vectors.rows;
  if (n <= 1) return;
  check_interrupt();
  const int64_t split = n / 2;
  const T link = beside[split - 1];
  const T coupling = math::abs(link);
  d[split - 1] -= coupling;
  d[split] -= coupling;
  for_each_half(n, [&](int64_t half) {
    const int64_t first = half * split;
    const int64_t size = half == 0 ? split : n - split;
    eigen(d + first, beside + first, vectors.block(first, first, size, size));
  });

  std::vector<T> z(n);
  for (int64_t j = 0; j < n; ++j)
    z[j] = j < split ? vectors(j, split - 1) : link < 0 ? -vectors(j, split) : vectors(j, split);
  Basis<T> basis(vectors, split);
  const T norm = std::max(largest_magnitude(d, n), coupling);
  const std::vector<int64_t> kept = deflate(d, z, coupling, norm, -1, [&](auto... turn) { basis.rotate(turn...); });
  if (kept.empty()) return;

  const int power = exponent_of(norm);
  Secular<T> problem{{}, {}, false};
  for (const int64_t j : kept) {
    problem.poles.push_back(scaled_by(d[j], -power));
    problem.weights.push_back(scaled_by(coupling, -power) * z[j] * math::abs(z[j]));
  }
  const Dense<T> weights(static_cast<int64_t>(kept.size()), static_cast<int64_t>(kept.size()));
  const std::vector<T> roots = solve_secular<T>(problem, weights);
  for (int64_t i = 0; i < weights.rows; ++i) d[kept[i]] = scaled_by(roots[i], power);
  basis.combine(kept, weights);
}

// The SVD of diag(d) with row k replaced by z.
template <class T>
void join_singular(T* d, std::vector<T>& z, int64_t k, Basis<T>& left, Basis<T>& right) {
  const auto n = static_cast<int64_t>(z.size());
  const T norm = std::max(largest_magnitude(d, n), largest_magnitude(z.data(), n));
  std::vector<int64_t> kept = deflate(d, z, T{1}, norm, k, [&](auto... turn) {
    left.rotate(turn...);
    right.rotate(turn...);
  });
  kept.insert(kept.begin(), k);
  const Dense<T> weights(static_cast<int64_t>(kept.size()), static_cast<int64_t>(kept.size()));
  if (kept.size() == 1) {
    d[k] = math::abs(z[k]);
    weights(0, 0) = z[k] < 0 ? -1 : 1;
    return left.combine(kept, weights);
  }

  // The pole of row k is zero. Its z and the next pole must not be, and are raised by far less than an ulp of the norm.
  const T least = std::numeric_limits<T>::epsilon() * std::numeric_limits<T>::epsilon();
  const int power = exponent_of(norm);
  Secular<T> problem{{}, {}, true};
  for (const int64_t j : kept) {
    const T size = std::max(math::abs(scaled_by(z[j], -power)), least);
    problem.poles.push_back(j == k ? T{} : std::max(scaled_by(d[j], -power), least));
    problem.weights.push_back(math::copysign(size * size, z[j]));
  }
  const std::vector<T> roots = solve_secular<T>(problem, weights);
  for (int64_t i = 0; i < weights.rows; ++i) d[kept[i]] = scaled_by(roots[i], power);
  const Dense<T> left_weights(weights.rows, weights.rows);
  parallel_each(weights.rows, grain_for(4 * weights.rows), [&](int64_t i) {
    multiply_runs(weights.rows, &weights(i, 0), problem.poles.data(), &left_weights(i, 0));
    left_weights(i, 0) = -1;
  });
  right.combine(kept, weights);
  left.combine(kept, left_weights);
}

// The matrix may have one more column than rows. The last row of `right` is then its null vector.
template <class T>
void singular(T* d, const T* beside, Matrix<T> left, Matrix<T> right) {
  const int64_t n = left.rows;
  if (n == 0) return;
  check_interrupt();
  const int64_t k = n / 2;
  const int64_t after = k + 1;
  for_each_half(n, [&](int64_t half) {
    if (half == 0) return singular(d, beside, left.block(0, 0, k, k), right.block(0, 0, after, after));
    if (after == n) return;
    singular(d + after, beside + after, left.block(after, after, n - after, n - after),
             right.block(after, after, right.rows - after, right.rows - after));
  });

  std::vector<T> z(right.rows);
  for (int64_t j = 0; j < right.rows; ++j) z[j] = j <= k ? d[k] * right(j, k) : beside[k] * right(j, after);
  d[k] = 0;
  Basis<T> left_basis(left, after);
  Basis<T> right_basis(right, after);
  if (right.rows > n && math::abs(z[n]) > negligible<T>()) {
    const T length = math::hypot(z[n], z[k]);
    right_basis.rotate(n, k, z[k] / length, z[n] / length);
    z[k] = length;
  }
  z.resize(n);
  join_singular(d, z, k, left_basis, right_basis);
}

}  // namespace

template <class T>
void tridiagonal_eigen(TwoDiagonals<T>& matrix, Matrix<T> vectors) {
  set_diagonal(vectors, 1);
  eigen(matrix.diagonal.data(), matrix.beside.data(), vectors);
}

template <class T>
void bidiagonal_svd(TwoDiagonals<T>& matrix, Matrix<T> left, Matrix<T> right) {
  set_diagonal(left, 1);
  set_diagonal(right, 1);
  singular(matrix.diagonal.data(), matrix.beside.data(), left, right);
}

template void tridiagonal_eigen<double>(TwoDiagonals<double>&, Matrix<double>);
template void tridiagonal_eigen<Quad>(TwoDiagonals<Quad>&, Matrix<Quad>);
template void bidiagonal_svd<double>(TwoDiagonals<double>&, Matrix<double>, Matrix<double>);
template void bidiagonal_svd<Quad>(TwoDiagonals<Quad>&, Matrix<Quad>, Matrix<Quad>);

}  // namespace qt::linalg
