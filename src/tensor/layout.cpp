#include "tensor/layout.h"

#include <algorithm>
#include <numeric>

#include "runtime/error.h"

namespace qt {

int64_t element_count(const Shape& shape) {
  if (length(shape) > kMaxRank) {
    fail(Fault::shape, "a tensor can have at most ", kMaxRank, " dimensions, not ", length(shape), ".");
  }
  // Strides multiply the sizes even when one of them is zero, and byte counts are up to 32 times more.
  constexpr int64_t limit = INT64_MAX / 32;
  int64_t extent = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) fail(Fault::shape, "the shape ", shape, " has a negative size.");
    empty = empty || size == 0;
    if (__builtin_mul_overflow(extent, std::max<int64_t>(size, 1), &extent) || extent > limit) {
      fail(Fault::memory, "the shape ", shape, " is too large for any memory.");
    }
  }
  return empty ? 0 : extent;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const int64_t skipped = length(result) - length(shorter);
  for (int64_t d = 0; d < length(shorter); ++d) {
    int64_t& size = result[skipped + d];
    if (size == 1) {
      size = shorter[d];
    } else if (shorter[d] != size && shorter[d] != 1) {
      fail(Fault::shape, "cannot broadcast shapes ", a, " and ", b, ": sizes ", std::min(size, shorter[d]), " and ",
           std::max(size, shorter[d]), " meet at dim ", d - length(shorter), ".");
    }
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(), [](int64_t a, int64_t b) { return a == b || a == 1; });
}

Shape concatenated(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

int64_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t count = std::max<int64_t>(rank, 1);
  if (dim < -count || dim >= count) {
    fail(Fault::index, "dim ", dim, " is out of range: it must be from ", -count, " to ", count - 1, ".");
  }
  return dim < 0 ? dim + count : dim;
}

Dims wrap_dims(Dims dims, int64_t rank) {
  for (auto dim = dims.begin(); dim != dims.end(); ++dim) {
    *dim = wrap_dim(*dim, rank);
    if (std::find(dims.begin(), dim, *dim) != dim) fail(Fault::argument, "dim ", *dim, " is given more than once.");
  }
  return dims;
}

Dims all_dims(int64_t rank) {
  Dims dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Layout Layout::contiguous(Shape shape) {
  element_count(shape);
  Shape strides(shape.size());
  int64_t stride = 1;
  for (int64_t d = length(shape) - 1; d >= 0; --d) {
    strides[d] = stride;
    stride *= std::max<int64_t>(shape[d], 1);
  }
  return {std::move(shape), std::move(strides), 0};
}

int64_t Layout::numel() const {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

bool Layout::is_contiguous() const {
  int64_t expected = 1;
  for (int64_t d = rank() - 1; d >= 0; --d) {
    if (shape[d] != 1 && strides[d] != expected) return numel() == 0;
    expected *= shape[d];
  }
  return true;
}

bool Layout::may_overlap() const {
  if (is_contiguous()) return false;
  Dims order = all_dims(rank());
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return strides[a] < strides[b]; });
  int64_t reach = 0;
  for (const int64_t d : order) {
    if (shape[d] > 1 && strides[d] <= reach) return true;
    reach += (shape[d] - 1) * strides[d];
  }
  return false;
}

int64_t Layout::span() const {
  if (numel() == 0) return 0;
  int64_t last = 0;
  for (int64_t d = 0; d < rank(); ++d) last += (shape[d] - 1) * strides[d];
  return last + 1;
}

Layout Layout::permuted(const Dims& order) const {
  Layout result = *this;
  for (int64_t d = 0; d < rank(); ++d) {
    result.shape[d] = shape[order[d]];
    result.strides[d] = strides[order[d]];
  }
  return result;
}

Layout Layout::transposed(int64_t first, int64_t second) const {
  Layout result = *this;
  if (first == second) return result;
  std::swap(result.shape[first], result.shape[second]);
  std::swap(result.strides[first], result.strides[second]);
  return result;
}

Layout Layout::reversed() const { return {{shape.rbegin(), shape.rend()}, {strides.rbegin(), strides.rend()}, offset}; }

Layout Layout::sliced(int64_t dim, int64_t start, int64_t count, int64_t step) const {
  Layout result = *this;
  result.offset += start * strides[dim];
  result.shape[dim] = count;
  if (count > 1) result.strides[dim] *= step;
  return result;
}

Layout Layout::selected(int64_t dim, int64_t position) const {
  Layout result = *this;
  result.offset += position * strides[dim];
  result.shape.erase(result.shape.begin() + dim);
  result.strides.erase(result.strides.begin() + dim);
  return result;
}

Layout Layout::unsqueezed(int64_t dim) const {
  Layout result = *this;
  result.shape.insert(result.shape.begin() + dim, 1);
  result.strides.insert(result.strides.begin() + dim, dim < rank() ? shape[dim] * strides[dim] : 1);
  element_count(result.shape);
  return result;
}

Layout Layout::expanded(const Shape& target) const {
  if (!broadcasts_to(shape, target)) fail(Fault::shape, "cannot broadcast the shape ", shape, " to ", target, ".");
  element_count(target);
  Layout result{target, Shape(target.size(), 0), offset};
  const int64_t added = length(target) - rank();
  for (int64_t d = 0; d < rank(); ++d) {
    if (shape[d] == target[added + d]) result.strides[added + d] = strides[d];
  }
  return result;
}

std::optional<Layout> Layout::viewed(const Shape& target) const {
  Layout result = contiguous(target);
  result.offset = offset;
  if (is_contiguous()) return result;
  // From the back, each new size must divide what is left of a run of evenly spaced elements.
  int64_t source = rank() - 1;
  int64_t run = 1;
  int64_t stride = 1;
  for (int64_t d = result.rank() - 1; d >= 0; --d) {
    for (; run % target[d] != 0; --source) {
      if (source < 0) return std::nullopt;
      if (shape[source] == 1) continue;
      if (run == 1) stride = strides[source];
      if (strides[source] != stride * run) return std::nullopt;
      run *= shape[source];
    }
    result.strides[d] = stride;
    stride *= target[d];
    run /= target[d];
  }
  return result;
}

Layout Layout::split_in_pairs() const {
  Layout parts = unsqueezed(rank());
  for (int64_t& stride : parts.strides) stride *= 2;
  parts.offset *= 2;
  parts.shape.back() = 2;
  parts.strides.back() = 1;
  return parts;
}

bool Layout::holds_pairs() const {
  if (shape.empty() || shape.back() != 2) return false;
  bool even = strides.back() == 1 && offset % 2 == 0;
  for (int64_t d = 0; d + 1 < rank(); ++d) even = even && (shape[d] == 1 || strides[d] % 2 == 0);
  return even || numel() == 0;
}

Layout Layout::joined_in_pairs() const {
  Layout joined = selected(rank() - 1, 0);
  for (int64_t& stride : joined.strides) stride /= 2;
  joined.offset /= 2;
  return joined;
}

}  // namespace qt
