// The table of dtypes, and the step from a dtype to a C++ type. To add one, give it a row. Every switch that leaves it
// out then fails to compile.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "number/complex.h"
#include "number/float_format.h"
#include "number/half.h"
#include "number/quad.h"

#pragma GCC diagnostic error "-Wswitch"

namespace qt {

enum class DType : uint8_t {
  boolean,
  uint8,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
  float128,
  complex64,
  complex128,
  complex256
};

// The order of the names means nothing. Ask the table.
bool operator<(DType, DType) = delete;
bool operator>(DType, DType) = delete;
bool operator<=(DType, DType) = delete;
bool operator>=(DType, DType) = delete;

// In promotion, each wins over those before it.
enum class Category { boolean, integer, floating, complex };

struct DTypeRow {
  DType dtype;
  std::string_view name;
  uint8_t code;  // In stored tensors, so it never changes.
  Category category;
  int bytes;
  DType computed;  // The dtype that its arithmetic runs in.
  // These three say which values it holds, in each part if it is complex, and so decide promotion.
  bool is_signed;
  int digits;        // Binary digits, without the sign.
  int max_exponent;  // Of a floating or complex dtype.
};

// clang-format off
constexpr DTypeRow kDTypes[] = {
    // dtype          name        code category            bytes computed         signed digits max_exponent
    {DType::boolean,  "bool",      0,  Category::boolean,   1,   DType::int64,    false,    1,      0},
    {DType::uint8,    "uint8",     1,  Category::integer,   1,   DType::int64,    false,    8,      0},
    {DType::int8,     "int8",      2,  Category::integer,   1,   DType::int64,    true,     7,      0},
    {DType::int16,    "int16",     3,  Category::integer,   2,   DType::int64,    true,    15,      0},
    {DType::int32,    "int32",     4,  Category::integer,   4,   DType::int64,    true,    31,      0},
    {DType::int64,    "int64",     5,  Category::integer,   8,   DType::int64,    true,    63,      0},
    {DType::float16,  "float16",   6,  Category::floating,  2,   DType::float32,  true,    11,     15},
    {DType::bfloat16, "bfloat16",  7,  Category::floating,  2,   DType::float32,  true,     8,    127},
    {DType::float32,  "float32",   8,  Category::floating,  4,   DType::float32,  true,    24,    127},
    {DType::float64,  "float64",   9,  Category::floating,  8,   DType::float64,  true,    53,   1023},
    {DType::float128, "float128", 10,  Category::floating, 16,   DType::float128, true,   113,  16383},
    {DType::complex64,  "complex64",  11, Category::complex,  8, DType::complex64,  true,  24,    127},
    {DType::complex128, "complex128", 12, Category::complex, 16, DType::complex128, true,  53,   1023},
    {DType::complex256, "complex256", 13, Category::complex, 32, DType::complex256, true, 113,  16383},
};
// clang-format on

// Rows are found by the enum's value, which dtype.cpp checks.
constexpr const DTypeRow& row_of(DType dtype) { return kDTypes[static_cast<int>(dtype)]; }

constexpr Category category(DType dtype) { return row_of(dtype).category; }
constexpr bool is_floating(DType dtype) { return category(dtype) == Category::floating; }
constexpr bool is_complex(DType dtype) { return category(dtype) == Category::complex; }
// Floating or complex: the dtypes that round, and that have gradients.
constexpr bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }
// float128 or complex256.
constexpr bool has_quad_precision(DType dtype) { return row_of(dtype).digits == row_of(DType::float128).digits; }
constexpr int64_t element_size(DType dtype) { return row_of(dtype).bytes; }
constexpr DType compute_dtype(DType dtype) { return row_of(dtype).computed; }
constexpr std::string_view dtype_name(DType dtype) { return row_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name);
std::optional<DType> dtype_with_code(uint8_t code);
void describe(std::string& out, DType dtype);

// That of the higher category, or within one category, the smallest that holds every value of both. A floating dtype
// and a complex one count as of one category.
DType promote_types(DType a, DType b);
DType default_dtype();
void set_default_dtype(DType dtype);
// What a function whose results are not whole makes of this dtype. A complex one stays complex.
inline DType floating_dtype(DType dtype) { return is_inexact(dtype) ? dtype : default_dtype(); }
// The dtype of a complex number's parts. Any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
  return dtype == DType::complex64    ? DType::float32
         : dtype == DType::complex128 ? DType::float64
         : dtype == DType::complex256 ? DType::float128
                                      : dtype;
}
// The smallest complex dtype that holds floating_dtype(dtype).
inline DType complex_dtype(DType dtype) { return promote_types(floating_dtype(dtype), DType::complex64); }
// The dtype of the first's precision that is complex if the second is, and otherwise real.
inline DType of_kind(DType precision, DType kind) {
  return is_complex(kind) ? complex_dtype(precision) : real_dtype(precision);
}

// Of a floating dtype, or of the parts of a complex one.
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
  else if constexpr (std::is_same_v<T, Complex<float>>)
    return DType::complex64;
  else if constexpr (std::is_same_v<T, Complex<double>>)
    return DType::complex128;
  else if constexpr (std::is_same_v<T, Complex<Quad>>)
    return DType::complex256;
  else {
    static_assert(std::is_same_v<T, Quad>);
    return DType::float128;
  }
}

[[noreturn]] void fail_not_floating(DType dtype);

// Each visitor calls f with a zero of the C++ type for the dtype. None has a default case.

// float, double or Quad: the type that a floating dtype computes in.
template <class F>
decltype(auto) visit_floating(DType dtype, F&& f) {
  switch (dtype) {
    case DType::float16:
    case DType::bfloat16:
    case DType::float32: return f(float{});
    case DType::float64: return f(double{});
    case DType::float128: return f(Quad{});
    case DType::boolean:
    case DType::uint8:
    case DType::int8:
    case DType::int16:
    case DType::int32:
    case DType::int64:
    case DType::complex64:
    case DType::complex128:
    case DType::complex256: break;
  }
  fail_not_floating(dtype);
}

// The Complex of one of those: the type of complex_dtype(dtype).
template <class F>
decltype(auto) visit_complex(DType dtype, F&& f) {
  return visit_floating(real_dtype(dtype),
                        [&](auto zero) -> decltype(auto) { return f(Complex<decltype(zero)>(zero)); });
}

// Either of the two kinds, as the dtype is floating or complex.
template <class F>
decltype(auto) visit_inexact(DType dtype, F&& f) {
  if (is_complex(dtype)) return visit_complex(dtype, f);
  return visit_floating(dtype, f);
}

// float, double, Quad or int64_t. It refuses a complex dtype, as visit_floating() does.
template <class F>
decltype(auto) visit_computed(DType dtype, F&& f) {
  switch (category(dtype)) {
    case Category::boolean:
    case Category::integer: return f(int64_t{});
    case Category::floating:
    case Category::complex: return visit_floating(dtype, f);
  }
  __builtin_unreachable();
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
    case DType::int64: return f(int64_t{});
    case DType::float16: return f(Float16{});
    case DType::bfloat16: return f(BFloat16{});
    case DType::float32: return f(float{});
    case DType::float64: return f(double{});
    case DType::float128: return f(Quad{});
    case DType::complex64: return f(Complex<float>{});
    case DType::complex128: return f(Complex<double>{});
    case DType::complex256: return f(Complex<Quad>{});
  }
  __builtin_unreachable();
}

}  // namespace qt
