#include "bridge/handle.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "bridge/values.h"
#include "cpu/map/copy.h"
#include "number/decimal.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::bridge::routines {
namespace {

std::string text_of(Quad x, std::string_view style, int digits) {
  if (x.is_zero()) x = style == "fixed" || style == "scientific" ? x : Quad(0);
  if (style == "shortest" || !x.is_finite()) return shortest_text(x);
  if (style == "significant") return significant_text(x, std::max(digits, 1));
  return style == "fixed" ? fixed_text(x, digits) : scientific_text(x, digits);
}

double* doubles_in(SEXP x) { return is_complex_vector(x) ? reinterpret_cast<double*>(COMPLEX(x)) : REAL(x); }

SEXP binary_quads(SEXP x) {
  const R_xlen_t count = (is_complex_vector(x) ? 2 : 1) * Rf_xlength(x);
  const double* doubles = doubles_in(x);
  Quad* out = nullptr;
  SEXP quads = new_quads(count, out);
  std::transform(doubles, doubles + count, out, binary_value);
  return is_complex_vector(x) ? complex_on(quads) : quads;
}

}  // namespace

SEXP to_quads(SEXP x, SEXP binary) {
  if (find_any_quads(x) != nullptr) return x;
  const bool as_they_are = Rf_asLogical(binary) == TRUE && (TYPEOF(x) == REALSXP || is_complex_vector(x));
  const Protected quads(as_they_are ? binary_quads(x) : as_any_quads(x));
  SHALLOW_DUPLICATE_ATTRIB(quads, x);
  return quads;
}

SEXP to_doubles(SEXP x) {
  SEXP quads = find_any_quads(x);
  if (quads == nullptr) return x;
  SEXP parts = is_complex_vector(x) ? parts_of(quads) : quads;
  const Protected doubles(allocate(TYPEOF(x), Rf_xlength(x)));
  const Quad* elements = read_quads(parts);
  std::transform(elements, elements + Rf_xlength(parts), doubles_in(doubles), nearest_double);
  SHALLOW_DUPLICATE_ATTRIB(doubles, x);
  return doubles;
}

// It takes constant time on quads, and leaves them in no wrapper of R's.
SEXP to_class(SEXP x, SEXP classes) {
  SEXP quads = find_any_quads(x);
  const Protected copy(Rf_shallow_duplicate(quads != nullptr ? quads : x));
  SHALLOW_DUPLICATE_ATTRIB(copy, x);
  Rf_setAttrib(copy, R_ClassSymbol, classes);
  return copy;
}

SEXP holds_quads(SEXP x) { return Rf_ScalarLogical(static_cast<int>(find_any_quads(x) != nullptr)); }

SEXP are_typed(SEXP x) {
  const Protected result(allocate(LGLSXP, Rf_xlength(x)));
  const bool plain = find_any_quads(x) == nullptr;
  const auto has_typed_parts = [](Complex<Quad> z) { return is_typed(z.re) && is_typed(z.im); };
  for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) {
    LOGICAL(result)
    [i] = static_cast<int>(
        plain || (is_complex_vector(x) ? has_typed_parts(complex_element(x, i)) : is_typed(quad_element(x, i))));
  }
  return result;
}

SEXP parse(SEXP text) {
  if (TYPEOF(text) != STRSXP) fail(Fault::argument, "needs text.");
  const R_xlen_t count = Rf_xlength(text);
  const SEXP* strings = STRING_PTR_RO(text);
  Quad* out = nullptr;
  const Protected quads(new_quads(count, out));
  const Buffer<const char*> items(count);
  for (R_xlen_t i = 0; i < count; ++i) items[i] = CHAR(strings[i]);
  parallel_each(count, grain_for(2000), [&](int64_t i) {
    // R's NA is spelled "NA", and only NaN has a second N.
    const std::optional<Quad> number = parse_number(items[i]);
    const std::string_view item = items[i];
    const bool is_na = number && number->is_nan() && item.find_first_of("nN") == item.find_last_of("nN");
    out[i] = number && !is_na ? *number : kMissing;
  });
  return quads;
}

SEXP to_text(SEXP x, SEXP style, SEXP digits) {
  const Protected quads(as_quads(x));
  const Protected counts(Rf_coerceVector(digits, INTSXP));
  const Protected result(allocate(STRSXP, Rf_xlength(x)));
  constexpr int most_digits = 20000;
  for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) {
    const Quad value = quad_element(quads, i);
    const int count = Rf_xlength(counts) == 0 ? 0 : INTEGER_ELT(counts, i % Rf_xlength(counts));
    if (count < 0 || count > most_digits)
      fail(Fault::argument, "`digits` must be from 0 to ", int64_t{most_digits}, ".");
    SET_STRING_ELT(result, i, is_missing(value) ? NA_STRING : utf8_char(text_of(value, name_in(style), count)));
    if (i % 1024 == 1023) check_interrupt();
  }
  return result;
}

// In R's column order.
SEXP from_tensor(SEXP tensor) {
  const Tensor source = unwrap_tensor(tensor);
  Quad* out = nullptr;
  const bool has_parts = is_complex(source.dtype());
  const int64_t count = (has_parts ? 2 : 1) * source.numel();
  const Protected quads(new_quads(count, out));
  cpu::copy(borrow(out, source.shape(), has_parts ? DType::complex256 : DType::float128), source);
  if (watch().perturbs) std::transform(out, out + count, out, jiggled);
  return has_parts ? complex_on(quads) : SEXP{quads};
}

}  // namespace qt::bridge::routines
