#include "cuda/linalg.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <limits>

#include "cuda/library.h"
#include "runtime/threads.h"

namespace qt::cuda {
namespace {

// A readable tensor, broadcast to the batch of another shape.
Matrices matrices_for(const Tensor& tensor, const Shape& shape) {
  const Layout layout = tensor.layout().expanded(concatenated(batch_shape(shape), {tensor.size(-2), tensor.size(-1)}));
  std::optional<Matrices> matrices = Matrices::of(layout);
  if (!matrices) fail(Fault::unsupported, "cuBLAS cannot take matrices of shape ", tensor.shape(), ".");
  return *std::move(matrices);
}

// How many matrices from the first are evenly spaced.
int64_t even_run(const std::vector<int64_t>& starts, int64_t first) {
  int64_t end = std::min(first + 2, length(starts));
  while (end < length(starts) && starts[end] - starts[end - 1] == starts[first + 1] - starts[first]) ++end;
  return end - first > 1 && starts[first + 1] < starts[first] ? 1 : end - first;
}

// A negative code blames an argument. All of a batch's codes come back in one transfer.
const int32_t* checked_codes(const Tensor& codes, std::string_view routine) {
  const auto* first = codes.read<int32_t>();
  const int32_t least = *std::min_element(first, first + codes.numel());
  if (least < 0) fail(Fault::device, "cuSOLVER's ", routine, " refused its argument ", -least, ".");
  return first;
}

Tensor copied_diagonals(const Tensor& squares) { return copied(diagonals(squares), diagonals(squares).shape()); }

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const Shape& shape) {
  const Tensor first = readable(a);
  const Tensor second = readable(b);
  const Matrices left = matrices_for(first, shape);
  const Matrices right = matrices_for(second, shape);
  Tensor result = Tensor::uninitialized(shape, a.dtype());
  const int64_t size = int64_t{left.rows} * right.columns;
  const Gpu gpu(result.device());
  visit_real(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T one = 1;
    for (int64_t i = 0, count = 0; i < length(left.starts); i += count) {
      count = std::min({even_run(left.starts, i), even_run(right.starts, i), int64_t{INT_MAX}});
      const auto step = [&](const Matrices& m) { return count > 1 ? m.starts[i + 1] - m.starts[i] : 0; };
      gpu.check_blas(gpu.routines<T>().gemm(gpu.blas(), right.op, left.op, right.columns, left.rows, left.columns, &one,
                                            read<T>(second) + right.starts[i], right.leading, step(right),
                                            read<T>(first) + left.starts[i], left.leading, step(left), &zero,
                                            write<T>(result) + i * size, right.columns, size, static_cast<int>(count)));
    }
  });
  return result;
}

// A X = B is X' A' = B'.
Tensor solve_triangular(const Tensor& a, bool upper, bool unit, const Tensor& b, const Shape& shape) {
  const Tensor stored = readable(a);
  const Matrices triangles = matrices_for(stored, shape);
  Tensor x = copied(b, shape);
  const Matrices solutions = matrices_for(x, shape);
  const int fill = upper == (triangles.op == kTransposed) ? kUpper : kLower;
  const Gpu gpu(x.device());
  visit_real(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T one = 1;
    for (size_t i = 0; i < solutions.starts.size(); ++i) {
      check_interrupt();
      gpu.check_blas(gpu.routines<T>().trsm(gpu.blas(), kOnTheRight, fill, triangles.op,
                                            unit ? kUnitDiagonal : kStoredDiagonal, solutions.columns, solutions.rows,
                                            &one, read<T>(stored) + triangles.starts[i], triangles.leading,
                                            write<T>(x) + solutions.starts[i], solutions.leading));
    }
  });
  return x;
}

Tensor cholesky(const Tensor& a, int32_t* orders) {
  const Tensor u = copied(a, a.shape());
  const Tensor codes = Tensor::uninitialized(batch_shape(a), DType::int32);
  const auto n = static_cast<int>(a.size(-1));
  const Gpu gpu(u.device());
  visit_real(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    int size = 0;
    gpu.check_solver(gpu.routines<T>().potrf_size(gpu.solver(), kLower, n, write<T>(u), n, &size));
    const Tensor workspace = Tensor::uninitialized({std::max(size, 1)}, a.dtype());
    for (int64_t i = 0; i < codes.numel(); ++i) {
      check_interrupt();
      gpu.check_solver(gpu.routines<T>().potrf(gpu.solver(), kLower, n, write<T>(u) + i * n * n, n, write<T>(workspace),
                                               size, write<int32_t>(codes) + i));
    }
    std::copy_n(checked_codes(codes, "potrf"), codes.numel(), orders);
    // cuSOLVER promises no code for a NaN or an infinity, but either reaches the diagonal.
    const Tensor roots = copied_diagonals(u);
    for (int64_t i = 0; i < codes.numel(); ++i) {
      const T* first = roots.read<T>() + i * n;
      const T* bad = std::find_if(first, first + n, [](T root) { return !std::isfinite(root); });
      if (orders[i] == 0 && bad != first + n) orders[i] = static_cast<int32_t>(bad - first + 1);
    }
  });
  return triangle(u, false, 0);
}

Lu::Lu(const Tensor& a)
    : factors_(copied(transposed(a), a.shape())), pivots_(Tensor::uninitialized(diagonals(a).shape(), DType::int32)) {
  const Tensor codes = Tensor::uninitialized(batch_shape(a), DType::int32);
  const auto n = static_cast<int>(a.size(-1));
  const Gpu gpu(factors_.device());
  visit_real(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    int size = 0;
    gpu.check_solver(gpu.routines<T>().getrf_size(gpu.solver(), n, n, write<T>(factors_), n, &size));
    const Tensor workspace = Tensor::uninitialized({std::max(size, 1)}, a.dtype());
    for (int64_t i = 0; i < codes.numel(); ++i) {
      check_interrupt();
      gpu.check_solver(gpu.routines<T>().getrf(gpu.solver(), n, n, write<T>(factors_) + i * n * n, n,
                                               write<T>(workspace), write<int32_t>(pivots_) + i * n,
                                               write<int32_t>(codes) + i));
    }
    const int32_t* zero_pivots = checked_codes(codes, "getrf");
    const Tensor pivots = copied_diagonals(factors_);
    for (int64_t i = 0; i < codes.numel(); ++i) {
      const T* first = pivots.read<T>() + i * n;
      const T largest =
          std::abs(*std::max_element(first, first + n, [](T x, T y) { return std::abs(x) < std::abs(y); }));
      const T noise = largest * static_cast<T>(n) * std::numeric_limits<T>::epsilon();
      sound_ = sound_ && zero_pivots[i] == 0 && std::all_of(first, first + n, [&](T x) { return std::abs(x) > noise; });
      // Pivots far above the first may have grown, and only the host has a stable route for that.
      sound_ = sound_ && largest <= std::abs(*first) * static_cast<T>(4 * n);
    }
  });
}

Tensor Lu::solve(const Tensor& b, bool transposed) const {
  const Shape batch = broadcast_shapes(batch_shape(factors_), batch_shape(b));
  const Shape shape = concatenated(batch, {b.size(-2), b.size(-1)});
  if (element_count(shape) == 0) return Tensor::uninitialized(shape, factors_.dtype());
  const Tensor x = copied(cuda::transposed(b), concatenated(batch, {b.size(-1), b.size(-2)}));
  const Matrices factors = matrices_for(factors_, shape);
  const Matrices sides = matrices_for(x, shape);
  const Tensor codes = zeros(batch, DType::int32);
  const int n = factors.rows;
  const Gpu gpu(x.device());
  visit_real(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    for (int64_t i = 0; i < codes.numel(); ++i) {
      check_interrupt();
      gpu.check_solver(gpu.routines<T>().getrs(
          gpu.solver(), transposed ? kTransposed : kPlain, n, sides.rows, read<T>(factors_) + factors.starts[i], n,
          read<int32_t>(pivots_) + factors.starts[i] / n, write<T>(x) + sides.starts[i], n, write<int32_t>(codes) + i));
    }
  });
  checked_codes(codes, "getrs");
  return copied(cuda::transposed(x), shape);
}

Tensor Lu::inverse() const {
  const int64_t n = factors_.size(-1);
  const Tensor ones = Tensor::uninitialized({n}, factors_.dtype());
  visit_real(ones.dtype(), [&](auto zero) { std::fill_n(ones.write<decltype(zero)>(), n, 1); });
  upload(ones);
  const Tensor identity = zeros({n, n}, ones.dtype());
  copy(diagonals(identity), ones);
  return solve(identity, false);
}

}  // namespace qt::cuda
