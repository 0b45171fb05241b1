#include "number/complex_text.h"

#include "number/decimal.h"

namespace qt {

std::optional<Complex<Quad>> parse_complex(std::string_view number, FloatFormat format) {
  if (const std::optional<Quad> real = parse_number(number, format)) return *real;
  const size_t unit = number.find_last_not_of(" \t\r\n");
  if (unit == std::string_view::npos || (number[unit] != 'i' && number[unit] != 'j')) return std::nullopt;
  number = number.substr(0, unit);
  if (const std::optional<Quad> imaginary = parse_number(number, format)) return Complex<Quad>(0, *imaginary);
  // The parts meet at the last sign, or at the one before it if the last is an exponent's.
  size_t sign = number.size();
  for (int tries = 0; tries < 2; ++tries) {
    sign = number.substr(0, sign).find_last_of("+-");
    if (sign == std::string_view::npos) break;
    const std::string_view rest = number.substr(sign + 1);
    const std::optional<Quad> real = parse_number(number.substr(0, sign), format);
    const std::optional<Quad> size = parse_number(rest, format);
    if (real && size && rest.find_first_of("+-") != rest.find_first_not_of(" \t\r\n"))
      return Complex<Quad>(*real, number[sign] == '-' ? -*size : *size);
  }
  return std::nullopt;
}

std::string complex_text(const std::string& real, const std::string& imaginary) {
  return real + (imaginary.front() == '-' ? "" : "+") + imaginary + "i";
}

}  // namespace qt
