// Complex numbers as text, in R's notation.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "number/complex.h"
#include "number/float_format.h"

namespace qt {

// Reads "1.5", "2i" or "1.5 - 2i", with each part as parse_number() reads it. Python's j may stand for the i.
std::optional<Complex<Quad>> parse_complex(std::string_view number, FloatFormat format = kBinary128);

// From the text of each part.
std::string complex_text(const std::string& real, const std::string& imaginary);

}  // namespace qt
