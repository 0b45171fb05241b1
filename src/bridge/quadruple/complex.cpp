// R's operators on complex quads, and their parts.
#include "bridge/quadruple/functions.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "number/complex_arithmetic.h"
#include "number/complex_math.h"
#include "runtime/error.h"
#include "runtime/threads.h"

namespace qt::bridge::routines {
namespace {

using Number = Complex<Quad>;

bool has_missing_part(Number z) { return is_missing(z.re) || is_missing(z.im); }

// R has its own powers of 0.
Number complex_power(Number a, Number b) {
  if (b == Number(0)) return {1};
  if (a == Number(0)) return b.im.is_zero() ? r_function("^").binary(0, b.re) : Number(Quad::nan(), Quad::nan());
  return math::pow(a, b);
}

// Keeps NA apart from NaN, and rounds the other way if check_digits() asks.
Quad settled(Quad part, bool from_missing) {
  if (part.is_nan()) return from_missing ? kMissing : Quad::nan();
  return watch().perturbs ? jiggled(part) : part;
}

}  // namespace

SEXP combine_complex(SEXP name, SEXP a, SEXP b) {
  const std::string_view symbol = name_in(name);
  const Protected left(as_complex_quads(a));
  const Protected right(as_complex_quads(b));
  if (symbol == "+" || symbol == "-") return complex_on(combine(name, parts_of(left), parts_of(right)));
  const R_xlen_t sizes[] = {Rf_xlength(a), Rf_xlength(b)};
  const R_xlen_t count = sizes[0] == 0 || sizes[1] == 0 ? 0 : std::max(sizes[0], sizes[1]);
  const Number* xs = read_complex_quads(left);
  const Number* ys = read_complex_quads(right);
  if (symbol == "==" || symbol == "!=") {
    const Protected result(allocate(LGLSXP, count));
    for (R_xlen_t i = 0; i < count; ++i) {
      const Number x = xs[i % sizes[0]];
      Number y = ys[i % sizes[1]];
      if (is_watched()) y = {compared_with(x.re, y.re), compared_with(x.im, y.im)};
      LOGICAL(result)
      [i] = math::isnan(x) || math::isnan(y) ? NA_LOGICAL : static_cast<int>((x == y) == (symbol == "=="));
    }
    return result;
  }
  const auto f = symbol == "*" ? math::product<Quad> : symbol == "/" ? math::quotient<Quad> : complex_power;
  if (f == complex_power && symbol != "^") fail(Fault::argument, "`", symbol, "` has no meaning for complex numbers.");
  Number* out = nullptr;
  const Protected result(new_quads(count, out));
  parallel_each(count, grain_for(f == complex_power ? 2000 : 100), [&](int64_t i) {
    const Number x = xs[i % sizes[0]];
    const Number y = ys[i % sizes[1]];
    const Number z = f(x, y);
    const bool from_missing = has_missing_part(x) || has_missing_part(y);
    out[i] = {settled(z.re, from_missing), settled(z.im, from_missing)};
  });
  if (watch().losses) {
    StepLoss loss;
    for (R_xlen_t i = 0; i < count; ++i)
      loss.add_range(math::larger_part(xs[i % sizes[0]]), math::larger_part(ys[i % sizes[1]]),
                     math::larger_part(out[i]));
    loss.report();
  }
  return result;
}

SEXP complex_part(SEXP name, SEXP z) {
  checkpoint();
  const std::string_view kind = name_in(name);
  const Protected quads(as_complex_quads(z));
  const Number* values = read_complex_quads(quads);
  Quad* out = nullptr;
  const Protected result(new_quads(Rf_xlength(z), out));
  const bool only_moves = kind == "Re" || kind == "Im";
  parallel_each(Rf_xlength(z), grain_for(only_moves ? 4 : 500), [&](int64_t i) {
    const Number x = values[i];
    if (only_moves) {
      out[i] = kind == "Re" ? x.re : x.im;
    } else {
      out[i] = settled(kind == "Mod" ? math::abs(x) : math::atan2(x.im, x.re), has_missing_part(x));
    }
  });
  SHALLOW_DUPLICATE_ATTRIB(result, z);
  return result;
}

SEXP make_complex(SEXP real, SEXP imaginary) {
  const Protected re(as_quads(real));
  const Protected im(as_quads(imaginary));
  const R_xlen_t count = Rf_xlength(re);
  if (Rf_xlength(im) != count) fail(Fault::argument, "the real and imaginary parts differ in length.");
  Number* out = nullptr;
  const Protected result(new_quads(count, out));
  const Quad* first = read_quads(re);
  std::transform(first, first + count, read_quads(im), out, [](Quad x, Quad y) { return Number(x, y); });
  return result;
}

}  // namespace qt::bridge::routines
