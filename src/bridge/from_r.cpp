#include <algorithm>
#include <cmath>

#include "bridge/callback.h"
#include "bridge/handle.h"
#include "bridge/quadruple/vector.h"
#include "bridge/values.h"
#include "cpu/map/copy.h"

namespace qt::bridge {
namespace {

using ops::Value;

bool has_dim(SEXP object) { return Rf_getAttrib(object, R_DimSymbol) != R_NilValue; }

// A vector of length 1 without `dim` is a single number.
Shape shape_of(SEXP object) {
  SEXP dim = Rf_getAttrib(object, R_DimSymbol);
  if (dim != R_NilValue) return {INTEGER(dim), INTEGER(dim) + Rf_xlength(dim)};
  return Rf_xlength(object) == 1 ? Shape{} : Shape{Rf_xlength(object)};
}

Layout by_columns(const Shape& shape) { return Layout::contiguous({shape.rbegin(), shape.rend()}).reversed(); }

// An ALTREP vector, such as 1:1e12, may fail to produce its data.
void* data_of(SEXP vector) {
  const void* data = DATAPTR_OR_NULL(vector);
  if (data == nullptr) {
    Rcpp::unwindProtect([&] {
      data = DATAPTR_RO(vector);
      return R_NilValue;
    });
  }
  return const_cast<void*>(data);
}

template <class T>
Value from_integers(SEXP object, const Shape& shape, T missing, DType natural) {
  const auto* first = static_cast<const T*>(data_of(object));
  const auto* last = first + Rf_xlength(object);
  if (std::find(first, last, missing) == last) {
    if (shape.empty()) return natural == DType::boolean ? Scalar(*first != 0) : Scalar(int64_t{*first});
    return ops::Array{borrow(const_cast<T*>(first), shape, dtype_of<T>()), natural};
  }
  using Real = std::conditional_t<std::is_same_v<T, int64_t>, Quad, double>;
  const Tensor reals = Tensor::uninitialized({last - first}, dtype_of<Real>());
  std::transform(first, last, reals.write<Real>(), [&](T x) { return x == missing ? Real(NA_REAL) : Real(x); });
  return ops::Array{reals.with_layout(by_columns(shape)), natural, true};
}

// A quadruple vector counts as a float128 or complex256 tensor.
Tensor from_quadruple(SEXP object) {
  const Protected quads(as_any_quads(object));
  const DType dtype = is_complex_vector(object) ? DType::complex256 : DType::float128;
  const Quad* parts = read_quads(is_complex_vector(object) ? parts_of(quads) : SEXP{quads});
  return cpu::copied(borrow(const_cast<Quad*>(parts), shape_of(object), dtype), dtype);
}

Value from_doubles(SEXP object) {
  if (Rf_inherits(object, "integer64"))
    return from_integers<int64_t>(object, shape_of(object), INT64_MIN, DType::int64);
  const Shape shape = shape_of(object);
  if (shape.empty() && !std::isnan(REAL_ELT(object, 0))) return Scalar(REAL_ELT(object, 0));
  return ops::Array{borrow(data_of(object), shape, DType::float64),
                    has_dim(object) ? std::optional(DType::float64) : std::nullopt};
}

Value from_complex(SEXP object) {
  const Tensor values = borrow(data_of(object), shape_of(object), DType::complex128);
  if (values.rank() == 0 && !math::isnan(*values.read<Complex<double>>())) return values.item();
  return ops::Array{values, has_dim(object) ? std::optional(DType::complex128) : std::nullopt};
}

// Translation fails, with an R error, only on text that is marked as bytes.
std::string utf8(SEXP string) { return Rf_getCharCE(string) == CE_BYTES ? CHAR(string) : Rf_translateCharUTF8(string); }

std::vector<std::string> utf8_items(SEXP strings) {
  require_room(Rf_xlength(strings), sizeof(std::string));
  std::vector<std::string> items(Rf_xlength(strings));
  for (R_xlen_t i = 0; i < length(items); ++i) items[i] = utf8(STRING_ELT(strings, i));
  return items;
}

DType from_dtype(SEXP object) {
  const bool named = TYPEOF(object) == STRSXP && Rf_xlength(object) == 1;
  const std::optional<DType> dtype = named ? dtype_named(CHAR(STRING_ELT(object, 0))) : std::nullopt;
  if (!dtype) fail(Fault::argument, "an object has the class of a dtype, but names none.");
  return *dtype;
}

// Numbers that R cannot hold come as exact text, with the dtype that they stand for.
Value from_strings(SEXP object) {
  static SEXP dtype_symbol = Rf_install("dtype");
  SEXP dtype = Rf_getAttrib(object, dtype_symbol);
  return ops::Strings{utf8_items(object), shape_of(object),
                      dtype == R_NilValue ? std::nullopt : std::optional(from_dtype(dtype))};
}

// Copies what a value borrows.
void take_ownership(Value& value) {
  if (auto* array = std::get_if<ops::Array>(&value.content))
    array->values = cpu::copied(array->values, array->values.dtype());
  if (auto* list = std::get_if<ops::List>(&value.content))
    std::for_each(list->items.begin(), list->items.end(), take_ownership);
}

Value owning(Value value) {
  take_ownership(value);
  return value;
}

Value convert(SEXP object, int64_t depth);

Value from_list(SEXP object, int64_t depth) {
  if (has_dim(object)) fail(Fault::argument, "cannot read a list that has a `dim`.");
  ops::List list;
  list.items.reserve(Rf_xlength(object));
  for (R_xlen_t i = 0; i < Rf_xlength(object); ++i) list.items.push_back(convert(VECTOR_ELT(object, i), depth + 1));
  SEXP names = Rf_getAttrib(object, R_NamesSymbol);
  if (names != R_NilValue) list.names = utf8_items(names);
  return list;
}

Value convert(SEXP object, int64_t depth) {
  if (depth > kMaxRank) fail(Fault::shape, "lists can be nested at most ", kMaxRank, " deep.");
  if (Rf_isFunction(object)) return hold_function(object);
  if (find_any_quads(object) != nullptr || Rf_inherits(object, "quadruple")) return from_quadruple(object);
  if (Rf_isObject(object)) {
    if (Rf_inherits(object, "quadtorch_tensor")) return unwrap_tensor(object);
    if (Rf_inherits(object, "quadtorch_dtype")) return from_dtype(object);
    if (!Rf_inherits(object, "integer64")) {
      return owning(convert(Protected(call_r("as_plain_data", {object})), depth + 1));
    }
  }
  switch (TYPEOF(object)) {
    case NILSXP: return {};
    case LGLSXP: return from_integers<int32_t>(object, shape_of(object), NA_LOGICAL, DType::boolean);
    case INTSXP:
      return from_integers<int32_t>(object, shape_of(object), NA_INTEGER,
                                    has_dim(object) ? DType::int32 : DType::int64);
    case REALSXP: return from_doubles(object);
    case CPLXSXP: return from_complex(object);
    case RAWSXP: return ops::Array{borrow(data_of(object), shape_of(object), DType::uint8), DType::uint8};
    case STRSXP: return from_strings(object);
    case VECSXP: return from_list(object, depth);
    default: fail(Fault::argument, "cannot use an R object of type ", Rf_type2char(TYPEOF(object)), ".");
  }
}

}  // namespace

Tensor borrow(void* data, const Shape& shape, DType dtype) {
  return {std::make_shared<Storage>(data), by_columns(shape), dtype};
}

Value from_r(SEXP object) { return convert(object, 0); }

Value from_r_copying(SEXP object) { return owning(convert(object, 0)); }

}  // namespace qt::bridge
