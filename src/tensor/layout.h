// Shapes, and where the elements of a tensor lie in its storage.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace qt {

using Shape = std::vector<int64_t>;
using Dims = std::vector<int64_t>;

constexpr int64_t kMaxRank = 64;

template <class Container>
int64_t length(const Container& items) {
  return static_cast<int64_t>(items.size());
}

// Fails on a negative size, too many dimensions, or a count that overflows.
int64_t element_count(const Shape& shape);
Shape broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);
Shape concatenated(Shape front, const Shape& back);
// All but the last two dims, which are those of its matrices.
inline Shape batch_shape(const Shape& matrices) { return {matrices.begin(), matrices.end() - 2}; }

// A dim counted from either end, as a position. A 0-d tensor takes 0 and -1, as in PyTorch.
int64_t wrap_dim(int64_t dim, int64_t rank);
// The same for several, which must differ.
Dims wrap_dims(Dims dims, int64_t rank);
Dims all_dims(int64_t rank);

// Strides and the offset count elements, and are never negative. The methods take wrapped dims
// and positions that are in range.
struct Layout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  static Layout contiguous(Shape shape);

  int64_t rank() const { return length(shape); }
  int64_t numel() const;
  bool is_contiguous() const;
  // False only if all elements surely have different addresses.
  bool may_overlap() const;
  // Elements from the first to the last, both included.
  int64_t span() const;
  // Where a block starts, from the first element, when the first `outer` dims count blocks in row order.
  int64_t start_of(int64_t block, int64_t outer) const {
    int64_t start = 0;
    for (int64_t d = outer - 1; d >= 0; block /= shape[d--]) start += block % shape[d] * strides[d];
    return start;
  }

  Layout permuted(const Dims& order) const;
  Layout transposed(int64_t first, int64_t second) const;
  // The last dim first. It turns row order into R's column order, and back.
  Layout reversed() const;
  Layout sliced(int64_t dim, int64_t start, int64_t count, int64_t step = 1) const;
  Layout selected(int64_t dim, int64_t position) const;
  Layout unsqueezed(int64_t dim) const;
  Layout expanded(const Shape& target) const;
  // The same elements in the same order under another shape, if strides can express that.
  std::optional<Layout> viewed(const Shape& target) const;

  // From complex elements to their parts, along a new last dim.
  Layout split_in_pairs() const;
  // Whether that could have made this layout, and the way back.
  bool holds_pairs() const;
  Layout joined_in_pairs() const;

  bool operator==(const Layout& other) const {
    return offset == other.offset && shape == other.shape && strides == other.strides;
  }
};

// The order of dims that undoes this one.
inline Dims inverse_order(const Dims& order) {
  Dims inverse(order.size());
  for (int64_t d = 0; d < length(order); ++d) inverse[order[d]] = d;
  return inverse;
}

}  // namespace qt
