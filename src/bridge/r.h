// Calling R from C++. An R error or interrupt becomes a C++ exception, and resumes at the entry point.
#pragma once

#include <Rcpp/Lightest>
#include <initializer_list>
#include <string_view>

namespace qt::bridge {

using Protected = Rcpp::Shield<SEXP>;

SEXP package_namespace();
// Calls a function of the package, or of base. The arguments are protected, and are not evaluated.
SEXP call_r(const char* function, std::initializer_list<SEXP> arguments);
// For vectors that may be too large to allocate.
SEXP allocate(SEXPTYPE type, R_xlen_t length);
SEXP utf8_char(std::string_view string);
// The same as a character vector.
SEXP utf8_string(std::string_view string);
// A character vector that lives as long as the process.
SEXP constant_strings(std::initializer_list<const char*> strings);

inline Rcomplex r_complex(double real, double imaginary) {
  Rcomplex z;
  z.r = real;
  z.i = imaginary;
  return z;
}

}  // namespace qt::bridge
