// What the readers and writers of files need from the core.
#include <algorithm>
#include <limits>

#include "api/op.h"
#include "cpu/map/map.h"
#include "io/element_file.h"
#include "io/extended.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// Zero, not finite, or in the range of double, as real data nearly always is.
bool is_ordinary(Quad x) { return x.is_zero() || !x.is_finite() || std::abs(x.biased_exponent() - Quad::kBias) < 1100; }

// What contiguous 16-byte elements look like under each of the two formats.
Value extended_evidence(const Tensor& bytes) {
  const auto all = [first = bytes.read<Quad>(), count = bytes.numel()](bool (*test)(Quad)) {
    return std::all_of(first, first + count, test);
  };
  return List{{all(io::is_valid_extended), all([](Quad x) { return high_word(x.bits()) >> 16 == 0; }),
               all([](Quad x) { return io::from_extended(x).is_zero(); }),
               all([](Quad x) { return is_ordinary(io::from_extended(x)); }), all(is_ordinary)},
              {"valid", "zero_padding", "zeros", "ordinary", "ordinary_as_binary128"}};
}

template <Quad (*Convert)(Quad)>
Tensor recode(const Tensor& input) {
  return cpu::map_as<Quad>(DType::float128, Convert, input);
}

// A tensor on the memory of `elements`, which are contiguous. The layout comes from a file, and is not trusted.
Tensor laid_over(const Tensor& elements, const Shape& size, const Shape& stride, int64_t offset) {
  const bool is_empty = element_count(size) == 0;
  bool is_valid = elements.is_contiguous() && size.size() == stride.size() && offset >= 0;
  int64_t last = offset;
  for (int64_t d = 0; is_valid && d < length(size); ++d) {
    int64_t reach = 0;
    is_valid = stride[d] >= 0 && !__builtin_mul_overflow(size[d] - 1, stride[d], &reach) &&
               !__builtin_add_overflow(last, reach, &last);
  }
  if (!is_valid || (!is_empty && last >= elements.numel())) {
    fail(Fault::format, "a tensor of shape ", size, ", strides ", stride, " and offset ", offset,
         " does not fit its storage of ", elements.numel(), " elements.");
  }
  if (is_empty) return elements.with_layout(Layout::contiguous(size));
  // A dim of size 1 may have any stride, and a huge one would overflow in later views.
  Shape strides = stride;
  for (int64_t& step : strides) step = std::min(step, elements.numel());
  return elements.with_layout({size, strides, elements.layout().offset + offset});
}

const Family kFiles{
    {"read_elements(path, offset, shape, dtype, big_endian = false)", io::read_elements, kInternal | kComplex},
    {"append_elements(path, x)", io::append_elements, kInternal | kComplex},
    {"laid_over(elements, size, stride, offset)", laid_over, kInternal | kComplex},
    {"checksum(path, offset, size)", io::checksum, kInternal},
    {"extended_evidence(bytes)", extended_evidence, kInternal},
    {"from_extended(bytes)", recode<io::from_extended>, kInternal},
    {"to_extended(x)", recode<io::to_extended>, kInternal},
    {"long_double_digits()", +[] { return int64_t{std::numeric_limits<long double>::digits}; }, kInternal},
};

}  // namespace
}  // namespace qt::ops
