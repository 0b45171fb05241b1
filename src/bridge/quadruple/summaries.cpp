// R's summaries of quads, and their cumulative forms.
#include <algorithm>

#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "cpu/reduce/accumulators.h"
#include "cpu/reduce/exact_sum.h"

namespace qt::bridge::routines {
namespace {

template <bool Largest>
Quad extreme(Quad best, Quad x) {
  if (best.is_nan() || x.is_nan()) return or_missing(Quad::nan(), best, x);
  return (Largest ? x > best : x < best) ? x : best;
}

Quad sum_of(const Quad* first, const Quad* last, bool skips_nan, bool averages) {
  cpu::ExactSum sum;
  int64_t count = 0;
  for (const Quad* x = first; x != last; ++x) {
    if (skips_nan && x->is_nan()) continue;
    sum.add(*x);
    ++count;
  }
  // R's sums start from +0.
  const Quad total = sum.rounded() + 0;
  if (watch().losses && count > 0) {
    const auto is_smaller = [](Quad a, Quad b) { return a.is_nan() || math::abs(a) < math::abs(b); };
    StepLoss loss;
    const Quad largest = *std::max_element(first, last, is_smaller);
    loss.add_sum(largest, !std::all_of(first, last, fits_double) || !fits_double(largest + total), total);
    loss.report();
  }
  return averages ? total / count : total;
}

}  // namespace

SEXP summarise(SEXP name, SEXP x, SEXP na_rm) {
  checkpoint();
  const std::string_view kind = name_in(name);
  const bool skips_nan = Rf_asLogical(na_rm) == TRUE;
  const Protected quads(as_quads(x));
  const Quad* first = read_quads(quads);
  const Quad* last = first + Rf_xlength(quads);
  Quad result = Quad::infinity(kind == "max");
  if (kind == "sum" || kind == "mean") {
    result = sum_of(first, last, skips_nan, kind == "mean");
  } else if (kind == "prod") {
    cpu::Product<Quad> product;
    for (const Quad* next = first; next != last; ++next) product.add(skips_nan && next->is_nan() ? 1 : *next, 0);
    result = product.value();
    StepLoss loss;
    loss.add_range(1, 1, result);
    loss.report();
  } else {
    for (const Quad* next = first; next != last; ++next) {
      if (!skips_nan || !next->is_nan()) result = (kind == "max" ? extreme<true> : extreme<false>)(result, *next);
    }
    return quad_scalar(result);
  }
  if (result.is_nan() && !skips_nan && std::any_of(first, last, is_missing)) result = kMissing;
  return quad_scalar(watch().perturbs ? jiggled(result) : result);
}

SEXP accumulate(SEXP name, SEXP x) {
  checkpoint();
  const std::string_view kind = name_in(name);
  const Protected quads(as_quads(x));
  const Quad* given = read_quads(quads);
  Quad* out = nullptr;
  const Protected result(new_quads(Rf_xlength(x), out));
  const auto fill = [&](auto next) {
    for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) {
      // The first NA or NaN stays.
      out[i] = i > 0 && out[i - 1].is_nan() ? out[i - 1] : or_missing(next(i), given[i], 0);
    }
  };
  const auto fill_from = [&](auto state) {
    fill([&](R_xlen_t i) {
      state.add(given[i], i);
      return watch().perturbs ? jiggled(state.value()) : state.value();
    });
  };
  if (kind == "cumsum") {
    fill_from(cpu::CompensatedSum<Quad>());
  } else if (kind == "cumprod") {
    fill_from(cpu::Product<Quad>());
  } else {
    const auto better = kind == "cummax" ? extreme<true> : extreme<false>;
    fill([&](R_xlen_t i) { return i == 0 ? given[i] : better(out[i - 1], given[i]); });
  }
  return result;
}

}  // namespace qt::bridge::routines
