// R's operators and functions on quads, element by element.
#include <array>
#include <atomic>

#include "bridge/quadruple/functions.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "cpu/reduce/accumulators.h"
#include "cpu/simd/element_kernels.h"
#include "runtime/threads.h"

namespace qt::bridge::routines {
namespace {

// A comparison is the set of outcomes that make it true.
enum Outcome { kLess = 1, kEqual = 2, kGreater = 4 };

int comparison_named(std::string_view name) {
  if (name == "!=") return kLess | kGreater;
  return (name.front() == '<' ? kLess : name.front() == '>' ? kGreater : 0) | (name.back() == '=' ? kEqual : 0);
}

int compare(int comparison, Quad a, Quad b) {
  if (a.is_nan() || b.is_nan()) return NA_LOGICAL;
  if (is_watched()) b = compared_with(a, b);
  return static_cast<int>((comparison & (a < b ? kLess : b < a ? kGreater : kEqual)) != 0);
}

Quad evaluate_pair(const RFunction& f, Quad a, Quad b) {
  return or_missing((a.is_nan() || b.is_nan()) && f.name != "^" ? Quad::nan() : f.binary(a, b), a, b);
}

Quad rounded_otherwise(const RFunction& f, Quad a, Quad b, Quad result) {
  const auto is_ordinary = [](Quad x) { return x.is_finite() && !x.is_zero(); };
  const bool never_zero = f.name == "exp" || f.name == "*" || f.name == "/" || f.name == "^";
  // It has underflowed even in quad.
  if (result.is_zero() && never_zero && is_ordinary(a) && is_ordinary(b)) return math::nextafter(result, 1);
  const bool is_exact = !f.transcendental || a.is_zero() || result.is_zero() || !result.is_finite();
  return is_exact ? jiggled(result) : math::nextafter(result, 0);
}

// For check_digits(): notes what a double would lose, or rounds the other way.
Quad watched(const RFunction& f, Quad a, Quad b, Quad result, StepLoss& loss) {
  loss.add_range(a, b, result);
  if (f.name != "+" && f.name != "-") return watch().perturbs ? rounded_otherwise(f, a, b, result) : result;
  if (!result.is_finite()) return result;
  ++watch().sums;
  watch().trail += static_cast<double>(math::abs(result));
  cpu::CompensatedSum<Quad> sum{a};
  sum.add(f.name == "+" ? b : -b, 0);
  loss.add_sum(std::max(math::abs(a), math::abs(b)), !fits_double(a) || !fits_double(b), result);
  if (sum.error.is_zero() || sum.error.is_nan()) return result;
  watch().absorbed = watch().absorbed || math::abs(sum.error) == std::min(math::abs(a), math::abs(b));
  return watch().perturbs ? math::nextafter(result, Quad::infinity(sum.error.is_negative())) : result;
}

// Operators are silent about NaN, and functions are not.
void warn_of_nan(const RFunction& f) {
  if (std::isalpha(f.name.front()) != 0) Rf_warning("NaNs produced");
}

SEXP combine_scalars(const RFunction& f, Quad a, Quad b) {
  Quad result = evaluate_pair(f, a, b);
  if (result.is_nan() && !a.is_nan() && !b.is_nan()) warn_of_nan(f);
  if (is_watched()) {
    StepLoss loss;
    result = watched(f, a, b, result, loss);
    loss.report();
  }
  return quad_scalar(result);
}

// One operand of a loop over blocks.
class Recycled {
 public:
  static constexpr R_xlen_t kBlock = 256;

  explicit Recycled(SEXP numbers) : quads_(as_quads(numbers)), data_(read_quads(quads_)), count_(Rf_xlength(quads_)) {}

  Quad operator[](R_xlen_t i) const { return data_[i < count_ ? i : i % count_]; }
  const Quad* block(R_xlen_t first, R_xlen_t size, Quad* buffer) const {
    if (first + size <= count_) return data_ + first;
    if (count_ == 1) return std::fill_n(buffer, size, Quad(data_[0])) - size;
    for (R_xlen_t i = 0, at = first % count_; i < size; ++i, at = at + 1 == count_ ? 0 : at + 1) buffer[i] = data_[at];
    return buffer;
  }

 private:
  Protected quads_;
  const Quad* data_;
  R_xlen_t count_;
};

// Adding 1 to an exponent carries into the sign's place only if the value is not finite. That needs no branch.
bool are_finite(const Quad* values, R_xlen_t count) {
  uint64_t carries = 0;
  constexpr int fraction_bits = Quad::kFractionBits - 64;
  for (R_xlen_t i = 0; i < count; ++i)
    carries |= high_word(values[i].magnitude_bits()) + (uint64_t{1} << fraction_bits);
  return carries >> 63 == 0;
}

SEXP combine_vectors(const RFunction& f, const Recycled& a, const Recycled& b, R_xlen_t count) {
  Quad* out = nullptr;
  const Protected result(new_quads(count, out));
  const cpu::QuadLoop loop = f.binary_loop != nullptr ? cpu::quad_kernels().*f.binary_loop : nullptr;
  std::atomic<bool> made_nan = false;
  parallel_each(divide_up(count, Recycled::kBlock), grain_for(Recycled::kBlock * (loop != nullptr ? 4 : 64)),
                [&](int64_t block) {
                  const R_xlen_t first = block * Recycled::kBlock;
                  const R_xlen_t size = std::min(Recycled::kBlock, count - first);
                  Quad buffers[2][Recycled::kBlock];
                  const Quad* x = a.block(first, size, buffers[0]);
                  const Quad* y = b.block(first, size, buffers[1]);
                  if (loop != nullptr) loop(size, x, y, out + first);
                  if (loop != nullptr && are_finite(out + first, size)) return;
                  for (R_xlen_t i = 0; i < size; ++i) {
                    if (loop != nullptr && out[first + i].is_finite()) continue;
                    out[first + i] = evaluate_pair(f, x[i], y[i]);
                    if (out[first + i].is_nan() && !x[i].is_nan() && !y[i].is_nan()) made_nan = true;
                  }
                });
  if (is_watched()) {
    StepLoss loss;
    for (R_xlen_t i = 0; i < count; ++i) out[i] = watched(f, a[i], b[i], out[i], loss);
    loss.report();
  }
  if (made_nan) warn_of_nan(f);
  return result;
}

SEXP compare_vectors(int comparison, const Recycled& a, const Recycled& b, R_xlen_t count) {
  const Protected result(allocate(LGLSXP, count));
  // The watch is for one thread.
  parallel_each(count, is_watched() ? count + 1 : grain_for(4),
                [&, out = LOGICAL(result)](int64_t i) { out[i] = compare(comparison, a[i], b[i]); });
  return result;
}

// The attributes that R's operators match up, and do not simply copy.
std::array<SEXP, 3> structure_names() { return {R_DimSymbol, R_DimNamesSymbol, R_NamesSymbol}; }

bool has_attribute(SEXP x, SEXP name) { return Rf_getAttrib(x, name) != R_NilValue; }
bool has_structure(SEXP x) { return has_attribute(x, R_DimSymbol) || has_attribute(x, R_NamesSymbol); }

// The operand whose structure the result takes, or null if R must decide.
SEXP structure_source(SEXP a, SEXP b) {
  const bool same_length = Rf_xlength(a) == Rf_xlength(b);
  if (!has_structure(a) && !has_structure(b))
    return same_length || std::min(Rf_xlength(a), Rf_xlength(b)) == 1 ? a : nullptr;
  if (!has_structure(a)) std::swap(a, b);
  if (Rf_xlength(a) == 0 || (has_attribute(a, R_DimSymbol) && has_attribute(a, R_NamesSymbol))) return nullptr;
  if (!has_structure(b)) return same_length || Rf_xlength(b) == 1 ? a : nullptr;
  for (SEXP name : structure_names()) {
    if (R_compute_identical(Rf_getAttrib(a, name), Rf_getAttrib(b, name), 0) == FALSE) return nullptr;
  }
  return a;
}

bool is_simple_operand(SEXP x, bool method) {
  if (!Rf_isVectorAtomic(x) || has_attribute(x, R_TspSymbol)) return false;
  if (Rf_isObject(x) == FALSE) return true;
  SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
  return method && Rf_xlength(classes) == 1 && name_in(classes) == "quadruple";
}

bool is_complex_step(std::string_view symbol, SEXP a, SEXP b) {
  const auto is_operand = [](SEXP x) { return is_number_vector(x) || is_complex_vector(x); };
  return is_operand(a) && is_operand(b) && symbol.find_first_of("<>%") == std::string_view::npos;
}

// R's own operator, where it can neither warn nor fail. Of integers, only a sum or product of large ones could.
SEXP operate_in_r(SEXP name, SEXP a, SEXP b, bool compares) {
  const auto is_small = [](SEXP x) {
    constexpr int root_of_largest = 46340;
    return is_number_vector(x) && Rf_xlength(x) == 1 && math::abs(quad_element(x, 0)) <= root_of_largest;
  };
  const bool is_safe = compares ? TYPEOF(a) != CPLXSXP && TYPEOF(b) != CPLXSXP : is_small(a) && is_small(b);
  if (!is_safe || Rf_isObject(a) != FALSE || Rf_isObject(b) != FALSE) return R_NilValue;
  return Rf_eval(Protected(Rf_lang3(Rf_installChar(STRING_ELT(name, 0)), a, b)), R_BaseEnv);
}

}  // namespace

SEXP combine(SEXP name, SEXP a, SEXP b) {
  const int comparison = comparison_named(name_in(name));
  const R_xlen_t count = Rf_xlength(a) == 0 || Rf_xlength(b) == 0 ? 0 : std::max(Rf_xlength(a), Rf_xlength(b));
  if (count == 1 && is_number_vector(a) && is_number_vector(b)) {
    if (comparison == 0) return combine_scalars(r_function(name_in(name)), quad_element(a, 0), quad_element(b, 0));
    // R shares its three logical scalars, and this result may be given attributes.
    const int truth = compare(comparison, quad_element(a, 0), quad_element(b, 0));
    SEXP result = Rf_allocVector(LGLSXP, 1);
    LOGICAL(result)[0] = truth;
    return result;
  }
  if (is_complex_vector(a) || is_complex_vector(b)) return combine_complex(name, a, b);
  const Recycled x(a);
  const Recycled y(b);
  return comparison != 0 ? compare_vectors(comparison, x, y, count)
                         : combine_vectors(r_function(name_in(name)), x, y, count);
}

SEXP operate(SEXP name, SEXP a, SEXP b, SEXP method) {
  checkpoint();
  const bool is_method = LOGICAL_ELT(method, 0) == TRUE;
  if (!is_simple_operand(a, is_method) || !is_simple_operand(b, is_method)) return R_NilValue;
  const R_xlen_t counts[] = {Rf_xlength(a), Rf_xlength(b)};
  SEXP shaped = structure_source(a, b);
  if (shaped == nullptr) return R_NilValue;
  const std::string_view symbol = name_in(name);
  const bool compares = comparison_named(symbol) != 0;
  const bool has_quads = find_quads(a) != nullptr || find_quads(b) != nullptr;
  if (is_number_vector(a) && is_number_vector(b)) {
    const bool has_reals = TYPEOF(a) == REALSXP || TYPEOF(b) == REALSXP || symbol == "/" || symbol == "^";
    // Doubles are in the same order as what they mean.
    if (!is_method && (compares ? !has_quads : !has_reals)) return operate_in_r(name, a, b, compares);
  } else if (!is_complex_step(symbol, a, b)) {
    return has_quads ? R_NilValue : operate_in_r(name, a, b, compares);
  }
  const Protected result(combine(name, a, b));
  if (has_structure(shaped)) {
    for (SEXP attribute : structure_names()) Rf_setAttrib(result, attribute, Rf_getAttrib(shaped, attribute));
  }
  if (compares) return result;
  if (counts[1] >= counts[0]) Rf_copyMostAttrib(b, result);
  if (counts[0] >= counts[1]) Rf_copyMostAttrib(a, result);
  if (is_method && Rf_isObject(result) == FALSE)
    Rf_classgets(result, Rf_getAttrib(Rf_isObject(a) != FALSE ? a : b, R_ClassSymbol));
  return result;
}

SEXP apply_function(SEXP name, SEXP x) {
  checkpoint();
  const RFunction& f = r_function(name_in(name));
  const R_xlen_t count = Rf_xlength(x);
  const Recycled given(x);
  Quad single;
  Quad* out = &single;
  const Protected vector(count == 1 ? R_NilValue : new_quads(count, out));
  std::atomic<bool> made_nan = false;
  const cpu::UnaryQuadLoop loop = f.unary_loop != nullptr ? cpu::quad_kernels().*f.unary_loop : nullptr;
  const int64_t cost = f.transcendental ? 200 : 16;
  parallel_each(divide_up(count, Recycled::kBlock), grain_for(Recycled::kBlock * cost), [&](int64_t block) {
    const R_xlen_t first = block * Recycled::kBlock;
    const R_xlen_t size = std::min(Recycled::kBlock, count - first);
    if (loop != nullptr) loop(size, given.block(first, size, nullptr), out + first);
    for (R_xlen_t i = first; i < first + size; ++i) {
      if (loop != nullptr && out[i].is_finite()) continue;
      out[i] = given[i].is_nan() ? given[i] : f.unary(given[i]);
      if (out[i].is_nan() && !given[i].is_nan()) made_nan = true;
    }
  });
  if (is_watched()) {
    StepLoss loss;
    for (R_xlen_t i = 0; i < count; ++i) {
      loss.add_range(given[i], given[i], out[i]);
      if (watch().perturbs && math::abs(out[i]) != math::abs(given[i]))
        out[i] = rounded_otherwise(f, given[i], 1, out[i]);
    }
    loss.report();
  }
  const Protected result(count == 1 ? quad_scalar(single) : SEXP{vector});
  SHALLOW_DUPLICATE_ATTRIB(result, x);
  if (made_nan) warn_of_nan(f);
  return result;
}

}  // namespace qt::bridge::routines
