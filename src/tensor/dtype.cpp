#include "tensor/dtype.h"

#include "runtime/error.h"

namespace qt {
namespace {

constexpr std::string_view kNames[kDTypeCount] = {"bool",    "uint8",    "int8",    "int16",   "int32",   "int64",
                                                  "float16", "bfloat16", "float32", "float64", "float128"};
DType current_default = DType::float32;

}  // namespace

std::string_view dtype_name(DType dtype) { return kNames[static_cast<int>(dtype)]; }

std::optional<DType> dtype_named(std::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (kNames[i] == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

void describe(std::string& out, DType dtype) { out += dtype_name(dtype); }

DType promote_types(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == DType::uint8 && b == DType::int8) return DType::int16;
  if (a == DType::float16 && b == DType::bfloat16) return DType::float32;
  return b;
}

DType default_dtype() { return current_default; }

void set_default_dtype(DType dtype) {
  if (!is_floating(dtype)) fail(Fault::dtype, "the default dtype must be a floating one, not ", dtype, ".");
  current_default = dtype;
}

FloatFormat float_format(DType dtype) {
  switch (dtype) {
    case DType::float16: return {11, 15};
    case DType::bfloat16: return {8, 127};
    case DType::float32: return {24, 127};
    case DType::float64: return {53, 1023};
    case DType::float128: return {113, 16383};
    default: fail(Fault::dtype, dtype, " is not a floating dtype.");
  }
}

IntegerRange integer_range(DType dtype) {
  if (is_floating(dtype)) fail(Fault::dtype, dtype, " is not an integer dtype.");
  if (dtype == DType::boolean) return {0, 1};
  if (dtype == DType::uint8) return {0, UINT8_MAX};
  const int64_t highest = INT64_MAX >> (64 - 8 * element_size(dtype));
  return {-highest - 1, highest};
}

}  // namespace qt
