// What the readers and writers of files need from the core.
#include <algorithm>
#include <limits>

#include "api/op.h"
#include "cpu/map/map.h"
#include "io/element_file.h"
#include "io/extended.h"
#include "ops/ops.h"
#include "runtime/quota.h"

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

// The tests give it a folder of their own.
Value quota_under(const std::string& root) {
  const Quota quota = read_quota(root);
  const auto limit = [](int64_t value) { return value == INT64_MAX ? Value() : Value(value); };
  return List{{limit(quota.cores), limit(quota.bytes)}, {"cores", "bytes"}};
}

const Family kFiles{
    {"read_elements(path, offset, shape, dtype, big_endian = false)", io::read_elements, kInternal | kComplex},
    {"append_elements(path, x)", io::append_elements, kInternal | kComplex},
    {"checksum(path, offset, size)", io::checksum, kInternal},
    {"read_quota(root)", quota_under, kInternal},
    {"extended_evidence(bytes)", extended_evidence, kInternal},
    {"from_extended(bytes)", recode<io::from_extended>, kInternal},
    {"to_extended(x)", recode<io::to_extended>, kInternal},
    {"long_double_digits()", +[] { return int64_t{std::numeric_limits<long double>::digits}; }, kInternal},
};

}  // namespace
}  // namespace qt::ops
