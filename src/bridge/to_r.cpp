#include <algorithm>
#include <climits>
#include <cmath>

#include "bridge/handle.h"
#include "bridge/values.h"
#include "cpu/map/copy.h"
#include "ops/ops.h"

namespace qt::bridge {
namespace {

constexpr int64_t kLargestExactDouble = int64_t{1} << 53;

// R's NA takes the place of the smallest integer.
bool is_r_integer(int64_t x) { return x > INT_MIN && x <= INT_MAX; }

void warn_of_rounded_integers() {
  warn("precision", "int64 values past 2^53 are rounded to double. bit64::as.integer64() is exact.");
}

SEXP integer_vector(const Shape& numbers) {
  const bool fits = std::all_of(numbers.begin(), numbers.end(), is_r_integer);
  SEXP vector = Rf_allocVector(fits ? INTSXP : REALSXP, length(numbers));
  if (fits) {
    std::copy(numbers.begin(), numbers.end(), INTEGER(vector));
  } else {
    std::copy(numbers.begin(), numbers.end(), REAL(vector));
  }
  return vector;
}

void set_dim(SEXP object, const Shape& shape) {
  if (shape.empty()) return;
  const Protected dim(integer_vector(shape));
  if (TYPEOF(dim) == INTSXP) {
    Rf_setAttrib(object, R_DimSymbol, dim);
  } else if (shape.size() > 1) {
    fail(Fault::shape, "an R array cannot have the shape ", shape, ".");
  }
}

SEXP convert(std::monostate /*none*/) { return R_NilValue; }

SEXP convert(const Tensor& tensor) {
  return tensor.dtype() == DType::boolean && tensor.numel() == 1 ? wrap_truth(tensor) : wrap_tensor(tensor);
}

SEXP convert(const ops::Truth& truth) {
  return truth.tensor.numel() == 1 ? wrap_truth(truth.tensor) : wrap_tensor(truth.tensor);
}

SEXP convert(const Scalar& scalar) {
  if (scalar.is_complex()) {
    const auto z = scalar.to<Complex<double>>();
    return Rf_ScalarComplex(r_complex(z.re, z.im));
  }
  if (scalar.category() == Category::boolean) return Rf_ScalarLogical(static_cast<int>(scalar.to<bool>()));
  if (!scalar.is_floating()) {
    const auto whole = scalar.to<int64_t>();
    if (is_r_integer(whole)) return Rf_ScalarInteger(static_cast<int>(whole));
    if (whole > kLargestExactDouble || whole < -kLargestExactDouble) warn_of_rounded_integers();
  }
  return Rf_ScalarReal(scalar.to<double>());
}

SEXP convert(DType dtype) {
  static SEXP dtype_class = constant_strings({"quadtorch_dtype"});
  const Protected name(Rf_mkString(std::string(dtype_name(dtype)).c_str()));
  Rf_classgets(name, dtype_class);
  return name;
}

// An array with a natural dtype keeps its `dim` even when it has only one.
SEXP convert(const ops::Array& array) {
  const Tensor values = array.values.alias();
  const DType dtype = values.dtype();
  const bool real =
      is_floating(dtype) || dtype == DType::int64 || (dtype == DType::int32 && ops::any_true(ops::eq(values, INT_MIN)));
  const Protected vector(allocate(is_complex(dtype)         ? CPLXSXP
                                  : real                    ? REALSXP
                                  : dtype == DType::boolean ? LGLSXP
                                                            : INTSXP,
                                  values.numel()));
  cpu::copy(borrow(const_cast<void*>(DATAPTR_RO(vector)), values.shape(),
                   is_complex(dtype) ? DType::complex128
                   : real            ? DType::float64
                                     : DType::int32),
            values);
  if (dtype == DType::int64 &&
      ops::any_true(ops::operator|(ops::gt(values, kLargestExactDouble), ops::lt(values, -kLargestExactDouble)))) {
    warn_of_rounded_integers();
  }
  if (array.natural) set_dim(vector, values.shape());
  return vector;
}

SEXP character_vector(const std::vector<std::string>& items) {
  const Protected vector(allocate(STRSXP, length(items)));
  for (R_xlen_t i = 0; i < length(items); ++i) SET_STRING_ELT(vector, i, utf8_char(items[i]));
  return vector;
}

SEXP convert(const ops::Strings& strings) {
  const Protected vector(character_vector(strings.items));
  if (strings.shape.size() > 1) set_dim(vector, strings.shape);
  return vector;
}

SEXP convert(const ops::List& list) {
  static SEXP parts_class = constant_strings({"quadtorch_parts", "list"});
  const Protected vector(allocate(VECSXP, length(list.items)));
  for (R_xlen_t i = 0; i < length(list.items); ++i) SET_VECTOR_ELT(vector, i, to_r(list.items[i]));
  if (!list.names.empty()) {
    Rf_setAttrib(vector, R_NamesSymbol, Protected(character_vector(list.names)));
    Rf_classgets(vector, parts_class);
  }
  return vector;
}

SEXP convert(const ops::Size& size) {
  static SEXP size_class = constant_strings({"quadtorch_size", "torch.Size"});
  const Protected vector(integer_vector(size.shape));
  Rf_classgets(vector, size_class);
  return vector;
}

SEXP convert(const std::shared_ptr<ops::Callback>& /*callback*/) {
  fail(Fault::unsupported, "the result has no R form.");
}

}  // namespace

SEXP to_r(const ops::Value& value) {
  return std::visit([](const auto& content) { return convert(content); }, value.content);
}

}  // namespace qt::bridge
