// Exact conversion between numbers and text, whatever the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "number/float_format.h"

namespace qt {

// The nearest value of a format to a decimal or hexadecimal number, "pi", "Inf", "NaN" or
// "NA". Spaces around it, a leading plus and a Fortran exponent are read.
std::optional<Quad> parse_number(std::string_view number, FloatFormat format = kBinary128);

// The shortest text that parse_number() reads back as this value of the format, in R's notation.
std::string shortest_text(Quad value, FloatFormat format = kBinary128);
// At most this many significant digits, in R's notation.
std::string significant_text(Quad value, int digits);
// As printf's %.*f and %.*e, for finite values.
std::string fixed_text(Quad value, int decimals);
std::string scientific_text(Quad value, int decimals);
// floor(log10 |value|), for a finite value other than zero.
int decimal_exponent(Quad value);

}  // namespace qt
