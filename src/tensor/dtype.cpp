#include "tensor/dtype.h"

#include <array>

#include "runtime/error.h"

namespace qt {
namespace {

constexpr size_t kCount = std::size(kDTypes);

constexpr bool rows_are_in_place() {
  for (const DTypeRow& row : kDTypes) {
    if (&row_of(row.dtype) != &row) return false;
  }
  return true;
}
static_assert(rows_are_in_place(), "kDTypes must list the dtypes in the order of their enum.");

constexpr bool holds(const DTypeRow& wide, const DTypeRow& narrow) {
  return (wide.category == narrow.category || (is_complex(wide.dtype) && is_floating(narrow.dtype))) &&
         (wide.is_signed || !narrow.is_signed) && wide.digits >= narrow.digits &&
         wide.max_exponent >= narrow.max_exponent;
}

constexpr DType promoted(const DTypeRow& a, const DTypeRow& b) {
  if (a.category != b.category && !(is_inexact(a.dtype) && is_inexact(b.dtype)))
    return a.category > b.category ? a.dtype : b.dtype;
  const DTypeRow* smallest = nullptr;
  for (const DTypeRow& row : kDTypes) {
    if (holds(row, a) && holds(row, b) && (smallest == nullptr || row.bytes < smallest->bytes)) smallest = &row;
  }
  // It does not compile if no dtype holds both.
  return smallest->dtype;
}

constexpr auto kPromotions = [] {
  std::array<std::array<DType, kCount>, kCount> table{};
  for (size_t a = 0; a < kCount; ++a) {
    for (size_t b = 0; b < kCount; ++b) table[a][b] = promoted(kDTypes[a], kDTypes[b]);
  }
  return table;
}();

DType current_default = DType::float32;

}  // namespace

std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeRow& row : kDTypes) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_with_code(uint8_t code) {
  for (const DTypeRow& row : kDTypes) {
    if (row.code == code) return row.dtype;
  }
  return std::nullopt;
}

void describe(std::string& out, DType dtype) { out += dtype_name(dtype); }

DType promote_types(DType a, DType b) { return kPromotions[static_cast<int>(a)][static_cast<int>(b)]; }

DType default_dtype() { return current_default; }

void set_default_dtype(DType dtype) {
  if (!is_floating(dtype)) fail(Fault::dtype, "the default dtype must be a floating one, not ", dtype, ".");
  current_default = dtype;
}

void fail_not_floating(DType dtype) {
  if (is_complex(dtype)) fail(Fault::dtype, "needs real numbers, not ", dtype, ".");
  fail(Fault::dtype, dtype, " is not a floating dtype.");
}

FloatFormat float_format(DType dtype) {
  if (!is_inexact(dtype)) fail_not_floating(dtype);
  return {row_of(dtype).digits, row_of(dtype).max_exponent};
}

IntegerRange integer_range(DType dtype) {
  if (is_inexact(dtype)) fail(Fault::dtype, dtype, " is not an integer dtype.");
  const int64_t highest = INT64_MAX >> (row_of(DType::int64).digits - row_of(dtype).digits);
  return {row_of(dtype).is_signed ? -highest - 1 : 0, highest};
}

}  // namespace qt
