#include <climits>

#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "runtime/memory.h"

namespace qt::bridge::routines {
namespace {

// A position from 1, or 0 if the subscript is anything but one plain positive number.
R_xlen_t single_position(SEXP subscript) {
  if ((TYPEOF(subscript) != INTSXP && TYPEOF(subscript) != REALSXP) || Rf_xlength(subscript) != 1 ||
      Rf_isObject(subscript) != FALSE || Rf_getAttrib(subscript, R_DimSymbol) != R_NilValue) {
    return 0;
  }
  const double position = nearest_double(quad_element(subscript, 0));
  return position >= 1 && position < static_cast<double>(R_XLEN_T_MAX) ? static_cast<R_xlen_t>(position) : 0;
}

// Where x[i] or x[i, j] is, from 0. It may lie past the end of a vector, and is negative if R must decide.
R_xlen_t offset_of(SEXP x, SEXP i, SEXP j) {
  if (Rf_isObject(x) != FALSE || Rf_isVector(x) == FALSE) return -1;
  const R_xlen_t row = single_position(i);
  if (j == R_NilValue) return row - 1;
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  const R_xlen_t column = single_position(j);
  if (Rf_xlength(dim) != 2 || row == 0 || column == 0 || row > INTEGER(dim)[0] || column > INTEGER(dim)[1]) return -1;
  return row - 1 + (column - 1) * INTEGER(dim)[0];
}

bool has_labels(SEXP x) {
  return Rf_getAttrib(x, R_NamesSymbol) != R_NilValue || Rf_getAttrib(x, R_DimNamesSymbol) != R_NilValue;
}

// Whether R's own x[i] can neither fail nor drop a digit. It reads quads through their method for subsets, but not
// through a wrapper of its own.
bool is_safe_subset(SEXP x, SEXP i) {
  SEXP quads = find_any_quads(x);
  if (Rf_isObject(x) != FALSE || Rf_isVector(x) == FALSE || (quads != nullptr && quads != x)) return false;
  if (Rf_isObject(i) != FALSE || Rf_isArray(i) != FALSE) return false;
  if (TYPEOF(i) == LGLSXP || TYPEOF(i) == STRSXP) return true;
  if (!is_number_vector(i) || find_quads(i) != nullptr) return false;
  const auto position = [i](R_xlen_t k) { return TYPEOF(i) == INTSXP ? INTEGER_ELT(i, k) : REAL_ELT(i, k); };
  for (R_xlen_t k = 0; k < Rf_xlength(i); ++k) {
    const double size = position(0) > 0 ? position(k) : -position(k);
    if (!(size >= 1 && size <= INT_MAX)) return false;
  }
  return true;
}

SEXP plain_subset(SEXP x, SEXP i) {
  const Protected call(Rf_lang3(R_BracketSymbol, x, i));
  SEXP result = Rf_eval(call, R_BaseEnv);
  // While the call refers to x, R takes x for shared, and an assignment to it would copy it.
  SETCADR(call, R_NilValue);
  return result;
}

// A vector of quads with the values and attributes of x, which is x itself if that is one.
SEXP writable_quads(SEXP x) {
  const Protected found(as_any_quads(x));
  if (found == x) return x;
  const Protected quads(find_any_quads(x) != nullptr ? Rf_shallow_duplicate(found) : SEXP{found});
  SHALLOW_DUPLICATE_ATTRIB(quads, x);
  return quads;
}

SEXP scalar_at(SEXP x, R_xlen_t index) {
  return is_complex_vector(x) ? quad_scalar(complex_element(x, index)) : quad_scalar(quad_element(x, index));
}

void copy_element(SEXP quads, R_xlen_t to, SEXP numbers, R_xlen_t from) {
  if (is_complex_vector(quads)) {
    write_quad(quads, to, complex_element(numbers, from));
  } else {
    write_quad(quads, to, quad_element(numbers, from));
  }
}

template <class T>
SEXP gathered(SEXP source, SEXP places, T missing) {
  const R_xlen_t count = Rf_xlength(places);
  const auto end = static_cast<double>(Rf_xlength(source)) + 1;
  T* out = nullptr;
  const Protected result(new_quads(count, out));
  for (R_xlen_t i = 0; i < count; ++i) {
    const double place = REAL_ELT(places, i);
    const bool exists = place >= 1 && place < end;
    out[i] = exists ? element_as<T>(source, static_cast<R_xlen_t>(place) - 1) : place == 0 ? T(0) : missing;
  }
  return result;
}

bool comes_before(Quad a, Quad b) { return a < b; }
bool comes_before(Complex<Quad> a, Complex<Quad> b) { return a.re < b.re || (a.re == b.re && a.im < b.im); }

template <class T>
SEXP ranks_among(const T* values, R_xlen_t count) {
  const Protected result(allocate(REALSXP, count));
  double* out = REAL(result);
  struct Entry {
    T value;
    R_xlen_t place;
  };
  const Buffer<Entry> entries(count);
  R_xlen_t numbers = 0;
  for (R_xlen_t i = 0; i < count; ++i) {
    out[i] = is_missing(math::real(values[i])) || is_missing(math::imag(values[i])) ? NA_REAL : R_NaN;
    if (!math::isnan(values[i])) entries[numbers++] = {values[i], i};
  }
  std::sort(entries.data(), entries.data() + numbers,
            [](const Entry& a, const Entry& b) { return comes_before(a.value, b.value); });
  double rank = 0;
  for (R_xlen_t i = 0; i < numbers; ++i) {
    if (i == 0 || entries[i].value != entries[i - 1].value) ++rank;
    out[entries[i].place] = rank;
  }
  return result;
}

}  // namespace

SEXP gather(SEXP x, SEXP positions) {
  checkpoint();
  const bool picks_few = Rf_xlength(positions) < Rf_xlength(x) && (is_number_vector(x) || is_complex_vector(x));
  const Protected source(picks_few ? x : as_any_quads(x));
  const Protected places(TYPEOF(positions) == REALSXP ? positions : Rf_coerceVector(positions, REALSXP));
  const Protected result(is_complex_vector(x) ? gathered(source, places, Complex(kMissing, kMissing))
                                              : gathered(source, places, kMissing));
  SHALLOW_DUPLICATE_ATTRIB(result, positions);
  return result;
}

SEXP join(SEXP vectors) {
  R_xlen_t count = 0;
  bool is_complex = false;
  for (R_xlen_t v = 0; v < Rf_xlength(vectors); ++v) {
    count += Rf_xlength(VECTOR_ELT(vectors, v));
    is_complex = is_complex || is_complex_vector(VECTOR_ELT(vectors, v));
  }
  Quad* out = nullptr;
  const Protected result(new_quads(is_complex ? 2 * count : count, out));
  for (R_xlen_t v = 0; v < Rf_xlength(vectors); ++v) {
    SEXP next = VECTOR_ELT(vectors, v);
    const Protected quads(is_complex ? parts_of(as_complex_quads(next)) : as_quads(next));
    out = std::copy_n(read_quads(quads), Rf_xlength(quads), out);
  }
  return is_complex ? complex_on(result) : SEXP{result};
}

// Equal values have equal ranks, with no gaps between them. NA and NaN stay as they are.
SEXP ranks(SEXP x) {
  const Protected quads(as_any_quads(x));
  return is_complex_vector(x) ? ranks_among(read_complex_quads(quads), Rf_xlength(x))
                              : ranks_among(read_quads(quads), Rf_xlength(x));
}

SEXP items(SEXP x) {
  const Protected list(allocate(VECSXP, Rf_xlength(x)));
  for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) SET_VECTOR_ELT(list, i, scalar_at(x, i));
  return list;
}

SEXP element(SEXP x, SEXP i, SEXP j, SEXP double_brackets) {
  checkpoint();
  const bool extracts = LOGICAL_ELT(double_brackets, 0) == TRUE;
  const R_xlen_t at = offset_of(x, i, j);
  if (at < 0 || at >= Rf_xlength(x) || (!extracts && (has_labels(x) || TYPEOF(x) == VECSXP))) {
    const bool is_safe = !extracts && j == R_NilValue && is_safe_subset(x, i);
    return is_safe ? plain_subset(x, i) : R_NilValue;
  }
  switch (TYPEOF(x)) {
    case REALSXP: return find_quads(x) != nullptr ? quad_scalar(quad_element(x, at)) : Rf_ScalarReal(REAL_ELT(x, at));
    case CPLXSXP: return find_complex_quads(x) != nullptr ? scalar_at(x, at) : Rf_ScalarComplex(COMPLEX_ELT(x, at));
    case INTSXP: return Rf_ScalarInteger(INTEGER_ELT(x, at));
    case LGLSXP: return Rf_ScalarLogical(LOGICAL_ELT(x, at));
    case STRSXP: return Rf_ScalarString(STRING_ELT(x, at));
    case VECSXP: return VECTOR_ELT(x, at);
    default: return R_NilValue;
  }
}

SEXP assign_element(SEXP x, SEXP i, SEXP j, SEXP value, SEXP double_brackets) {
  checkpoint();
  const R_xlen_t at = offset_of(x, i, j);
  if (at < 0 || at > Rf_xlength(x) || value == R_NilValue || value == x) return R_NilValue;
  const bool appends = at == Rf_xlength(x);
  if (TYPEOF(x) == VECSXP && LOGICAL_ELT(double_brackets, 0) == TRUE) {
    if (appends && Rf_isArray(x) != FALSE) return R_NilValue;
    const Protected list(appends ? Rf_xlengthgets(x, at + 1) : x);
    if (appends) Rf_copyMostAttrib(x, list);
    SET_VECTOR_ELT(list, at, value);
    return list;
  }
  if (Rf_isVectorAtomic(value) == FALSE || Rf_xlength(value) != 1) return R_NilValue;
  if (is_number_vector(value) ? TYPEOF(x) == REALSXP || is_complex_vector(x)
                              : is_complex_vector(value) && is_complex_vector(x)) {
    if (appends &&
        (has_labels(x) || Rf_getAttrib(x, R_DimSymbol) != R_NilValue || Rf_getAttrib(x, R_TspSymbol) != R_NilValue))
      return R_NilValue;
    const Protected quads(writable_quads(x));
    copy_element(quads, at, value, 0);
    return quads;
  }
  if (appends || TYPEOF(x) != TYPEOF(value) || ALTREP(x) != 0) return R_NilValue;
  switch (TYPEOF(x)) {
    case INTSXP: SET_INTEGER_ELT(x, at, INTEGER_ELT(value, 0)); return x;
    case LGLSXP: SET_LOGICAL_ELT(x, at, LOGICAL_ELT(value, 0)); return x;
    case STRSXP: SET_STRING_ELT(x, at, STRING_ELT(value, 0)); return x;
    default: return R_NilValue;
  }
}

SEXP scatter(SEXP x, SEXP positions, SEXP values) {
  checkpoint();
  // A copy shares its store, so it is safe even if the values are x itself.
  const Protected source(Rf_shallow_duplicate(Protected(as_any_quads(values))));
  const Protected places(Rf_coerceVector(positions, REALSXP));
  const Protected quads(writable_quads(x));
  const R_xlen_t count = Rf_xlength(source);
  for (R_xlen_t i = 0; i < Rf_xlength(places); ++i)
    copy_element(quads, static_cast<R_xlen_t>(REAL_ELT(places, i)) - 1, source, i % count);
  return quads;
}

}  // namespace qt::bridge::routines
