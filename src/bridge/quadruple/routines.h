// What R calls for quadruple vectors. Unless it is said, results have no attributes. One that returns NULL leaves a
// case to slower code in R.
#pragma once

#include "bridge/r.h"

namespace qt::bridge::routines {

// arithmetic.cpp. Names are R's.
// An operator, with R's rules for attributes, where those are simple. A `method` ignores the class "quadruple", and
// gives it to a numeric result.
SEXP operate(SEXP name, SEXP a, SEXP b, SEXP method);
// An operator or function of two vectors of numbers, which it recycles.
SEXP combine(SEXP name, SEXP a, SEXP b);
// A function of one, whose attributes it keeps.
SEXP apply_function(SEXP name, SEXP x);

// summaries.cpp. "sum", "mean", "prod", "max" or "min", and "cumsum" and its kin.
SEXP summarise(SEXP name, SEXP x, SEXP na_rm);
SEXP accumulate(SEXP name, SEXP x);

// complex.cpp. combine() hands on to the first, which has + - * / ^ == and !=.
SEXP combine_complex(SEXP name, SEXP a, SEXP b);
// "Re", "Im", "Mod" or "Arg", with the attributes of z.
SEXP complex_part(SEXP name, SEXP z);
// From two real vectors of one length.
SEXP make_complex(SEXP real, SEXP imaginary);

// polynomial.cpp. The coefficients are finite, and begin with the constant. The last is not 0.
SEXP polynomial_roots(SEXP coefficients);

// special.cpp. A function of special.h, with R's rules for recycling and attributes. `values` and `options` are lists
// of the numbers and the flags, named as its arguments are.
SEXP apply_special(SEXP name, SEXP values, SEXP options);

// elements.cpp. Positions count from 1. The numbers may be complex.
SEXP gather(SEXP x, SEXP positions);
SEXP join(SEXP vectors);
SEXP ranks(SEXP x);
// A list with one number in each item.
SEXP items(SEXP x);
// x[i] or x[i, j], or with `double_brackets` x[[i]], for one element that exists, and x[i] where that cannot fail.
// `j` may be NULL.
SEXP element(SEXP x, SEXP i, SEXP j, SEXP double_brackets);
// Assigns to one element. It changes x, which the caller must own, or returns a new vector.
SEXP assign_element(SEXP x, SEXP i, SEXP j, SEXP value, SEXP double_brackets);
// Writes recycled values, likewise, at positions that exist.
SEXP scatter(SEXP x, SEXP positions, SEXP values);

// conversions.cpp. The first three keep attributes.
SEXP to_quads(SEXP x, SEXP binary);
SEXP to_doubles(SEXP x);
SEXP to_class(SEXP x, SEXP classes);
SEXP holds_quads(SEXP x);
SEXP are_typed(SEXP x);
SEXP parse(SEXP text);
SEXP to_text(SEXP x, SEXP style, SEXP digits);
SEXP from_tensor(SEXP tensor);

// control.cpp
// The `sums` and the `trail` of the Watch, which start again from 0, and its `near_ties`.
SEXP take_trail();
// Sets one flag of the Watch, or "dropped", and returns what it was. NULL only reads it.
SEXP flag(SEXP name, SEXP value);
// As eval(), but with no frame of its own, so that return(), break and parent.frame() act as in `env` itself.
SEXP evaluate(SEXP code, SEXP env);

}  // namespace qt::bridge::routines

namespace qt::bridge {

// For R_registerRoutines().
const R_CallMethodDef* quadruple_routines();

inline std::string_view name_in(SEXP string) { return CHAR(STRING_ELT(string, 0)); }

}  // namespace qt::bridge
