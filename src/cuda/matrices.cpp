#include "cuda/matrices.h"

#include <algorithm>
#include <array>
#include <climits>
#include <functional>

#include "cuda/library.h"
#include "tensor/context.h"

namespace qt::cuda {
namespace {

// The three operands of geam: as one row if all are contiguous, else as matrices, else with each row as a column.
std::optional<std::array<Matrices, 3>> common_matrices(std::array<Layout, 3> layouts) {
  const int64_t count = layouts[0].numel();
  if (count <= INT_MAX && std::all_of(layouts.begin(), layouts.end(), std::mem_fn(&Layout::is_contiguous)))
    layouts.fill(Layout::contiguous({1, count}));
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto target = Matrices::of(layouts[0]);
    const auto a = Matrices::of(layouts[1]);
    const auto b = Matrices::of(layouts[2]);
    if (target && a && b && target->op == kPlain) return std::array{*target, *a, *b};
    for (Layout& layout : layouts) layout = layout.unsqueezed(layout.rank());
  }
  return std::nullopt;
}

// With beta = 0, cuBLAS does not read B.
bool combine(const Tensor& target, double alpha, const Tensor& a, double beta, const Tensor& b) {
  const auto matrices =
      common_matrices({target.layout(), a.layout().expanded(target.shape()), b.layout().expanded(target.shape())});
  if (!matrices) return false;
  const Matrices& to = (*matrices)[0];
  const Matrices& left = (*matrices)[1];
  const Matrices& right = (*matrices)[2];
  const Gpu gpu(target.device());
  visit_real(target.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T factors[] = {static_cast<T>(alpha), static_cast<T>(beta)};
    const T* first = read<T>(a);
    const T* second = read<T>(b);
    T* result = write<T>(target);
    for (size_t i = 0; i < to.starts.size(); ++i) {
      gpu.check_blas(gpu.routines<T>().geam(gpu.blas(), left.op, right.op, to.columns, to.rows, &factors[0],
                                            first + left.starts[i], left.leading, &factors[1], second + right.starts[i],
                                            right.leading, result + to.starts[i], to.leading));
    }
  });
  return true;
}

bool are_alike(const Tensor& a, const Tensor& b) { return a.dtype() == b.dtype() && a.device() == b.device(); }

// For the layouts that cuBLAS cannot follow, such as that of an expanded gradient.
void gather_on_host(const Tensor& target, const Tensor& source) {
  if (target.numel() == 0) return;
  const Layout layout = source.layout().expanded(target.shape());
  visit_real(target.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* from = source.read<T>();
    T* to = target.write<T>();
    const int64_t columns = layout.shape.back();
    for (int64_t row = 0, rows = target.numel() / columns; row < rows; ++row) {
      const int64_t start = layout.start_of(row, layout.rank() - 1);
      for (int64_t j = 0; j < columns; ++j) *to++ = from[start + j * layout.strides.back()];
    }
  });
}

}  // namespace

bool can_compute(const Tensor& tensor) {
  return !tensor.device().is_cpu() && tensor.device() == context().device &&
         (tensor.dtype() == DType::float32 || tensor.dtype() == DType::float64) && tensor.numel() > 0 &&
         tensor.rank() > 0 && tensor.rank() < kMaxRank &&
         *std::max_element(tensor.shape().begin(), tensor.shape().end()) <= INT_MAX;
}

std::optional<Matrices> Matrices::of(const Layout& layout) {
  const int64_t last = layout.rank() - 1;
  if (last < 1) return std::nullopt;
  for (const int op : {kPlain, kTransposed}) {
    const int64_t inner = op == kPlain ? last : last - 1;
    const int64_t outer = op == kPlain ? last - 1 : last;
    const int64_t leading = layout.shape[outer] == 1 ? layout.shape[inner] : layout.strides[outer];
    if ((layout.shape[inner] > 1 && layout.strides[inner] != 1) || leading < layout.shape[inner] || leading > INT_MAX)
      continue;
    std::vector<int64_t> starts(element_count(batch_shape(layout.shape)));
    for (int64_t i = 0; i < length(starts); ++i) starts[i] = layout.start_of(i, last - 1);
    return Matrices{static_cast<int>(layout.shape[last - 1]), static_cast<int>(layout.shape[last]), op,
                    static_cast<int>(leading), std::move(starts)};
  }
  return std::nullopt;
}

Tensor readable(const Tensor& matrices) {
  return can_compute(matrices) && Matrices::of(matrices.layout()) ? matrices : copied(matrices, matrices.shape());
}

Tensor copied(const Tensor& source, const Shape& shape) {
  Tensor result = Tensor::uninitialized(shape, source.dtype());
  if (!copy(result, source)) gather_on_host(result, source);
  return result;
}

Tensor zeros(const Shape& shape, DType dtype) {
  Tensor result = Tensor::uninitialized(shape, dtype);
  const Gpu gpu(result.device());
  gpu.check(gpu.api().fill(write<std::byte>(result), 0, result.numel() * element_size(dtype)));
  return result;
}

Tensor transposed(const Tensor& matrices) {
  return matrices.with_layout(matrices.layout().transposed(matrices.rank() - 2, matrices.rank() - 1));
}

Tensor diagonals(const Tensor& squares) {
  Layout layout = squares.layout().selected(squares.rank() - 1, 0);
  layout.strides.back() += squares.stride(-1);
  return squares.with_layout(layout);
}

bool copy(const Tensor& target, const Tensor& source) {
  // A kernel may hold the host's address of a target that only the host has.
  const bool is_free = target.storage().is_on_device() || !target.storage().is_on_host();
  if (!is_resident(source) || !can_compute(target) || !are_alike(target, source) || !is_free) return false;
  if (!target.is_contiguous() || !source.is_contiguous() || source.numel() != target.numel())
    return combine(target, 1, source, 0, source);
  const Gpu gpu(target.device());
  visit_real(target.dtype(), [&](auto zero) {
    using T = decltype(zero);
    gpu.check(gpu.api().copy(write<T>(target), read<T>(source), target.numel() * sizeof(T), kDeviceToDevice));
  });
  return true;
}

Tensor combined(double alpha, const Tensor& a, double beta, const Tensor& b) {
  const Tensor& second = b.defined() ? b : a;
  if (!(is_resident(a) || is_resident(second)) || !are_alike(a, second) || a.shape() != second.shape()) return {};
  Tensor result = Tensor::uninitialized(a.shape(), a.dtype());
  return combine(result, alpha, a, beta, second) ? result : Tensor();
}

// cuBLAS has no such routine, but can pack a triangle, and unpack it onto zeros.
Tensor triangle(const Tensor& source, bool lower, int64_t offset) {
  const int64_t inset = lower ? -std::max<int64_t>(offset, -INT_MAX) : offset;
  if (!is_resident(source) || source.size(-2) != source.size(-1) || inset < 0) return {};
  const Tensor whole = source.is_contiguous() ? source : copied(source, source.shape());
  Tensor result = zeros(source.shape(), source.dtype());
  const int64_t n = source.size(-1);
  if (inset >= n) return result;
  const int64_t side = n - inset;
  const Tensor packed = Tensor::uninitialized({side * (side + 1) / 2}, source.dtype());
  const Gpu gpu(source.device());
  visit_real(source.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const int fill = lower ? kUpper : kLower;
    const auto order = static_cast<int>(side);
    const auto leading = static_cast<int>(n);
    for (int64_t at = lower ? inset * n : inset; at < source.numel(); at += n * n) {
      gpu.check_blas(gpu.routines<T>().trttp(gpu.blas(), fill, order, read<T>(whole) + at, leading, write<T>(packed)));
      gpu.check_blas(gpu.routines<T>().tpttr(gpu.blas(), fill, order, read<T>(packed), write<T>(result) + at, leading));
    }
  });
  return result;
}

}  // namespace qt::cuda
