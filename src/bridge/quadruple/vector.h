// An R double vector whose own data are quads. Any R or C code can read it, and then gets the nearest doubles. Such a
// read is noted if it drops digits, and what is written into those doubles counts as the new value.
// A complex vector of quads is a view of one of those, in which the real and imaginary parts take turns.
#pragma once

#include "bridge/quadruple/doubles.h"
#include "bridge/r.h"
#include "number/complex.h"

namespace qt::bridge {

void register_quad_vector(DllInfo* dll);

// The vector of quads that this object is, or that R has wrapped in it. Null if there is none.
SEXP find_quads(SEXP object);
bool is_number_vector(SEXP object);

// A new vector, whose elements the caller must fill in before R sees it.
SEXP new_quads(R_xlen_t count, Quad*& elements);
// One number. A whole one that a double holds comes as a plain double, which is cheaper, and safe in any C code.
SEXP quad_scalar(Quad value);

// The rest take any vector of numbers, and read its doubles by typed_value().
Quad quad_element(SEXP numbers, R_xlen_t index);
// A vector of quads with these values, and arbitrary attributes. It may be the argument.
SEXP as_quads(SEXP numbers);

// These take the result of as_quads(). A pointer holds for as long as the vector is protected and unchanged.
const Quad* read_quads(SEXP quads);
// It changes the vector in place. An index just past the end makes it longer, in amortized constant time.
void write_quad(SEXP quads, R_xlen_t index, Quad value);

// The same for complex numbers. Where these take a vector of numbers, it may also be complex.
SEXP find_complex_quads(SEXP object);
SEXP new_quads(R_xlen_t count, Complex<Quad>*& elements);
SEXP quad_scalar(Complex<Quad> value);
Complex<Quad> complex_element(SEXP numbers, R_xlen_t index);
SEXP as_complex_quads(SEXP numbers);
void write_quad(SEXP quads, R_xlen_t index, Complex<Quad> value);
const Complex<Quad>* read_complex_quads(SEXP quads);
// Between a complex vector of quads and the vector of its parts, which nothing else may change.
SEXP parts_of(SEXP quads);
SEXP complex_on(SEXP parts);

inline bool is_complex_vector(SEXP object) { return TYPEOF(object) == CPLXSXP; }
inline SEXP find_any_quads(SEXP object) {
  return is_complex_vector(object) ? find_complex_quads(object) : find_quads(object);
}
inline SEXP as_any_quads(SEXP numbers) {
  return is_complex_vector(numbers) ? as_complex_quads(numbers) : as_quads(numbers);
}

template <class T>
T element_as(SEXP numbers, R_xlen_t index) {
  if constexpr (kIsComplex<T>) {
    return complex_element(numbers, index);
  } else {
    return quad_element(numbers, index);
  }
}

// Whether digits were dropped since it was last reset.
bool& digits_dropped();

}  // namespace qt::bridge
