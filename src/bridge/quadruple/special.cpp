// Applies the functions of special.h to R's vectors.
#include "bridge/quadruple/special.h"

#include <array>
#include <cfloat>
#include <vector>

#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "runtime/error.h"
#include "runtime/threads.h"
#include "special/bessel.h"
#include "special/beta.h"

namespace qt::bridge {
namespace {

template <bool Logarithm>
SpecialValue complete_beta(const SpecialArguments& given) {
  if (!is_positive_number(given.x) || !is_positive_number(given.a)) return {};
  return special::Beta(Wide(given.x), Wide(given.a)).complete().in({false, Logarithm});
}

template <bool Logarithm>
SpecialValue choose(const SpecialArguments& given) {
  if (!given.x.is_finite() || !given.a.is_finite()) return {};
  return special::binomial_coefficient(given.x, math::nearbyint(given.a)).in({false, Logarithm});
}

// R takes memory in proportion to the order, even to give a limit, and misreads it if the order is infinite.
constexpr int kLargeOrder = 10000;

// The third argument is `expon.scaled`.
template <special::Bessel Plain, special::Bessel Scaled = Plain>
SpecialValue bessel_function(const SpecialArguments& given) {
  const special::Bessel kind = given.b == 0 ? Plain : Scaled;
  if (is_positive_number(given.x) && given.a.is_finite())
    return special::wide_bessel(kind, Wide(given.a), Wide(given.x));
  const Quad limit = given.x >= 0 && math::abs(given.a) > kLargeOrder ? bessel(kind, given.a, given.x) : Quad::nan();
  return limit.is_nan() ? SpecialValue() : special::widened(limit);
}

SpecialFunction special_function(std::string_view name) {
  using special::Bessel;
  if (name == "besselI") return {bessel_function<Bessel::i, Bessel::scaled_i>, false, kLargeOrder};
  if (name == "besselJ") return {bessel_function<Bessel::j>, false, kLargeOrder};
  if (name == "besselK") return {bessel_function<Bessel::k, Bessel::scaled_k>, false, kLargeOrder};
  if (name == "besselY") return {bessel_function<Bessel::y>, false, kLargeOrder};
  if (name == "beta") return {complete_beta<false>};
  if (name == "lbeta") return {complete_beta<true>};
  if (name == "choose") return {choose<false>, true};
  if (name == "lchoose") return {choose<true>};
  for (const auto find : {continuous_distribution, discrete_distribution}) {
    if (const Distribution* found = name.empty() ? nullptr : find(name.substr(1))) {
      return name[0] == 'd' ? found->density : name[0] == 'p' ? found->cdf : found->quantile;
    }
  }
  fail(Fault::unsupported, "there is no function `", name, "` for quadruple vectors.");
}

// The arguments of a call, recycled.
class SpecialCall {
 public:
  static constexpr int kMostValues = 4;

  SpecialCall(SEXP values, SEXP options) : count_(Rf_length(values)), held_(Rf_allocVector(VECSXP, count_)) {
    for (int j = 0; j < count_; ++j) {
      SEXP quads = SET_VECTOR_ELT(held_, j, as_quads(VECTOR_ELT(values, j)));
      columns_.at(j) = {read_quads(quads), Rf_xlength(quads)};
    }
    // They are `log`, or `lower.tail` and `log.p`.
    const int flags = Rf_length(options);
    tail_.upper = flags == 2 && Rf_asInteger(VECTOR_ELT(options, 0)) == 0;
    tail_.logarithm = flags > 0 && Rf_asInteger(VECTOR_ELT(options, flags - 1)) != 0;
  }

  int count() const { return count_; }
  Quad value(R_xlen_t i, int j) const { return j < count_ ? columns_[j].first[i % columns_[j].second] : Quad(0); }
  SpecialArguments operator[](R_xlen_t i) const { return {value(i, 0), value(i, 1), value(i, 2), value(i, 3), tail_}; }

  // NA wins over NaN.
  std::optional<Quad> missing(R_xlen_t i) const {
    std::optional<Quad> found;
    for (int j = 0; j < count_; ++j) {
      if (is_missing(value(i, j))) return kMissing;
      if (value(i, j).is_nan()) found = Quad::nan();
    }
    return found;
  }

 private:
  int count_;
  Protected held_;
  std::array<std::pair<const Quad*, R_xlen_t>, kMostValues> columns_{};
  special::Tail tail_;
};

// A double near it, on the same side of 0, of 1 and of infinity. Those decide R's edge cases.
double stand_in(Quad x) {
  if (x.is_inf() || x.is_zero()) return static_cast<double>(x);
  const Quad size = math::abs(x);
  const auto nearest = static_cast<double>(std::clamp<Quad>(size, DBL_MIN, DBL_MAX));
  const double apart = nearest == 1 && size != 1 ? std::nextafter(1.0, size < 1 ? 0.0 : 2.0) : nearest;
  return x.is_negative() ? -apart : apart;
}

// In an edge case, R's answer is one of the parameters, log(1/2), or a number that a double holds.
std::optional<Quad> meaning_of(double answer, const SpecialCall& call, R_xlen_t i) {
  if (!std::isfinite(answer) || answer == 0 || std::abs(answer) == 1) return binary_value(answer);
  if (answer == -M_LN2) return math::log(Quad(0.5));
  for (int j = 1; j < call.count(); ++j) {
    if (answer == stand_in(call.value(i, j))) return call.value(i, j);
  }
  const bool is_exact = std::abs(answer) < 0x1p50 && 2 * answer == std::trunc(2 * answer);
  return is_exact ? std::optional<Quad>(answer) : std::nullopt;
}

// Base R gives the results at these places, and raises its warnings.
void ask_base(SEXP name, SEXP values, SEXP options, const SpecialCall& call, const std::vector<R_xlen_t>& places,
              Quad* out) {
  const Protected doubles(Rf_shallow_duplicate(values));
  for (int j = 0; j < call.count(); ++j) {
    double* column = REAL(SET_VECTOR_ELT(doubles, j, allocate(REALSXP, static_cast<R_xlen_t>(places.size()))));
    for (const R_xlen_t i : places) *column++ = stand_in(call.value(i, j));
  }
  const Protected answers(call_r("special_in_base", {name, doubles, options}));
  const double* answer = REAL(answers);
  bool is_rounded = false;
  for (const R_xlen_t i : places) {
    const std::optional<Quad> meant = meaning_of(*answer, call, i);
    out[i] = meant.value_or(*answer++);
    is_rounded = is_rounded || !meant;
  }
  if (is_rounded) call_r("special_stayed_in_double", {name});
}

// For check_digits(). Even a result that looks exact is likely rounded, and a zero may have underflowed.
Quad special_rounded_otherwise(const SpecialFunction& f, Wide value) {
  const Quad result = value.rounded();
  if (f.counts || value.is_zero() || result.is_inf())
    return f.counts && math::abs(result) > 0x1p113 ? jiggled(result) : result;
  return math::nextafter(result, result.is_zero() ? 1 : 0);
}

}  // namespace

SEXP routines::apply_special(SEXP name, SEXP values, SEXP options) {
  checkpoint();
  const SpecialFunction f = special_function(name_in(name));
  SEXP longest = R_NilValue;
  for (int j = 0; j < Rf_length(values); ++j) {
    SEXP value = VECTOR_ELT(values, j);
    // The result is an error, or empty.
    if (Rf_isNumeric(value) == FALSE || Rf_xlength(value) == 0)
      return call_r("special_in_base", {name, values, options});
    if (Rf_xlength(value) > Rf_xlength(longest)) longest = value;
  }
  const SpecialCall call(values, options);
  const R_xlen_t count = Rf_xlength(longest);
  Quad* out = nullptr;
  const Protected result(new_quads(count, out));
  const bool perturbs = watch().perturbs;
  constexpr int64_t nanoseconds = 1000;
  parallel_each(count, grain_for(nanoseconds), [&](int64_t i) {
    const std::optional<Quad> missing = call.missing(i);
    const SpecialValue value = missing ? std::nullopt : f.compute(call[i]);
    out[i] = !value     ? missing.value_or(Quad::nan())
             : perturbs ? special_rounded_otherwise(f, *value)
                        : value->rounded();
  });
  std::vector<R_xlen_t> edges;
  StepLoss loss;
  for (R_xlen_t i = 0; i < count; ++i) {
    if (out[i].is_nan() && !call.missing(i) && math::abs(call.value(i, 1)) <= f.largest_for_base) edges.push_back(i);
    if (watch().losses) loss.add_range(call.value(i, 0), call.value(i, 1), out[i]);
  }
  loss.report();
  if (!edges.empty()) ask_base(name, values, options, call, edges, out);
  const Protected shaped(count == 1 ? quad_scalar(out[0]) : SEXP{result});
  SHALLOW_DUPLICATE_ATTRIB(shaped, longest);
  return shaped;
}

}  // namespace qt::bridge
