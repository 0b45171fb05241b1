// An R double vector whose own data are quads. Any R or C code can read it, and then gets the nearest doubles. Such a
// read is noted if it drops digits, and what is written into those doubles counts as the new value.
#pragma once

#include "bridge/quadruple/doubles.h"
#include "bridge/r.h"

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

// Whether digits were dropped since it was last reset.
bool& digits_dropped();

}  // namespace qt::bridge
