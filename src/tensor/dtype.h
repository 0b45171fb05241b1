// The eleven dtypes, their promotion, and the step from a dtype to a C++ type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "number/half.h"
#include "number/quad.h"

namespace qt {

// The numbers are part of the stored format of a tensor.
enum class DType : uint8_t { boolean, uint8, int8, int16, int32, int64, float16, bfloat16, float32, float64, float128 };
constexpr int kDTypeCount = 11;

enum class Category { boolean, integer, floating };

constexpr bool is_floating(DType dtype) { return dtype >= DType::float16; }
constexpr Category category(DType dtype) {
  if (is_floating(dtype)) return Category::floating;
  return dtype == DType::boolean ? Category::boolean : Category::integer;
}
constexpr int64_t element_size(DType dtype) {
  constexpr int64_t sizes[] = {1, 1, 1, 2, 4, 8, 2, 2, 4, 8, 16};
  return sizes[static_cast<int>(dtype)];
}

// The dtype that arithmetic runs in: 16-bit floats in float32, and all integers in int64.
constexpr DType compute_dtype(DType dtype) {
  if (!is_floating(dtype)) return DType::int64;
  return dtype < DType::float32 ? DType::float32 : dtype;
}

std::string_view dtype_name(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
void describe(std::string& out, DType dtype);

DType promote_types(DType a, DType b);
DType default_dtype();
void set_default_dtype(DType dtype);
// What a function with real results makes of this dtype.
inline DType floating_dtype(DType dtype) { return is_floating(dtype) ? dtype : default_dtype(); }

struct FloatFormat {
  int precision;     // Bits of the significand, the leading one included.
  int max_exponent;  // The smallest normal exponent is 1 - max_exponent.

  Quad epsilon() const { return Quad::round(false, 1, 1 - precision); }
  Quad smallest_normal() const { return Quad::round(false, 1, 1 - max_exponent); }
  Quad largest() const { return Quad::round(false, low_bits(precision), max_exponent + 1 - precision); }
};
FloatFormat float_format(DType dtype);

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};
IntegerRange integer_range(DType dtype);

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>)
    return DType::boolean;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return DType::uint8;
  else if constexpr (std::is_same_v<T, int32_t>)
    return DType::int32;
  else if constexpr (std::is_same_v<T, int64_t>)
    return DType::int64;
  else if constexpr (std::is_same_v<T, float>)
    return DType::float32;
  else if constexpr (std::is_same_v<T, double>)
    return DType::float64;
  else {
    static_assert(std::is_same_v<T, Quad>);
    return DType::float128;
  }
}

// Each visitor calls f with a zero of the C++ type for the dtype.

// float, double or Quad: the type that a floating dtype computes in.
template <class F>
decltype(auto) visit_floating(DType dtype, F&& f) {
  if (dtype == DType::float128) return f(Quad{});
  if (dtype == DType::float64) return f(double{});
  return f(float{});
}

// Those, or int64_t.
template <class F>
decltype(auto) visit_computed(DType dtype, F&& f) {
  if (!is_floating(dtype)) return f(int64_t{});
  return visit_floating(dtype, f);
}

// The type that elements are stored as.
template <class F>
decltype(auto) visit_stored(DType dtype, F&& f) {
  switch (dtype) {
    case DType::boolean: return f(bool{});
    case DType::uint8: return f(uint8_t{});
    case DType::int8: return f(int8_t{});
    case DType::int16: return f(int16_t{});
    case DType::int32: return f(int32_t{});
    case DType::float16: return f(Float16{});
    case DType::bfloat16: return f(BFloat16{});
    default: return visit_computed(dtype, f);
  }
}

}  // namespace qt
