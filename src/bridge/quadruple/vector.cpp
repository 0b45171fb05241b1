#include "bridge/quadruple/vector.h"

#include <R_ext/Altrep.h>

#include <cfloat>
#include <cstring>

#include "bridge/pressure.h"
#include "runtime/error.h"
#include "runtime/memory.h"

namespace qt::bridge {
namespace {

// data1 is the store, which copies of the vector share until one of them is changed. data2 holds the doubles, once R
// has asked for a pointer to them.
R_altrep_class_t quads_class;
// data1 is the vector of parts, whose doubles lie just as R's complex numbers do.
R_altrep_class_t complex_class;

enum class Typed : int64_t { unknown, all, not_all };

// A store is this header and then the elements. It is a raw vector or, for speed, a pointer to a block of ours.
struct Store {
  R_xlen_t count;
  R_xlen_t capacity;
  Typed typed;
  int64_t padding;

  Quad* elements() { return reinterpret_cast<Quad*>(this + 1); }
};
constexpr R_xlen_t kHeaderQuads = sizeof(Store) / sizeof(Quad);
constexpr R_xlen_t kLargeCount = 1 << 14;

Store& store_in(SEXP holder) {
  if (TYPEOF(holder) == RAWSXP) return *reinterpret_cast<Store*>(RAW(holder));
  const auto* block = static_cast<const Block*>(R_ExternalPtrAddr(holder));
  if (block == nullptr) Rf_error("The quadruple vector has been freed.");
  return *reinterpret_cast<Store*>(block->data());
}

Store& store_of(SEXP quads) { return store_in(R_altrep_data1(quads)); }

// R calls the ALTREP methods itself, so they can neither throw nor run R code. They use this one.
SEXP raw_store(R_xlen_t count, R_xlen_t capacity) {
  SEXP holder = Rf_allocVector(RAWSXP, (kHeaderQuads + capacity) * R_xlen_t{sizeof(Quad)});
  store_in(holder) = {count, capacity, Typed::unknown, 0};
  return holder;
}

SEXP block_store(R_xlen_t count) {
  relieve_memory_pressure();
  const Protected holder(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
  const auto finalize = [](SEXP pointer) {
    delete static_cast<Block*>(R_ExternalPtrAddr(pointer));
    R_ClearExternalPtr(pointer);
  };
  R_RegisterCFinalizerEx(holder, finalize, FALSE);
  R_SetExternalPtrAddr(holder, new Block(kHeaderQuads + count, sizeof(Quad)));
  store_in(holder) = {count, count, Typed::unknown, 0};
  return holder;
}

SEXP vector_on(SEXP holder) {
  const Protected kept(holder);
  return R_new_altrep(quads_class, holder, R_NilValue);
}

// The store, once no other vector shares it, and it has room for this many.
Store& own_store(SEXP quads, R_xlen_t room) {
  Store& old = store_of(quads);
  if (room > old.capacity || MAYBE_SHARED(R_altrep_data1(quads))) {
    const Protected kept(quads);
    SEXP holder = raw_store(old.count, room > old.count ? room + room / 2 : old.count);
    std::copy_n(old.elements(), old.count, store_in(holder).elements());
    R_set_altrep_data1(quads, holder);
  }
  Store& store = store_of(quads);
  store.typed = Typed::unknown;
  return store;
}

bool was_overwritten(double given_out, Quad element) {
  return bit_cast<uint64_t>(given_out) != bit_cast<uint64_t>(nearest_double(element));
}

Quad element_of(SEXP quads, R_xlen_t index) {
  const Quad element = store_of(quads).elements()[index];
  SEXP doubles = R_altrep_data2(quads);
  return doubles != R_NilValue && was_overwritten(REAL(doubles)[index], element) ? typed_value(REAL(doubles)[index])
                                                                                 : element;
}

void note_reading_all(Store& store) {
  if (store.typed == Typed::unknown)
    store.typed = std::all_of(store.elements(), store.elements() + store.count, is_typed) ? Typed::all : Typed::not_all;
  if (store.typed == Typed::not_all) digits_dropped() = true;
}

double read_double(SEXP quads, R_xlen_t index) {
  const Quad element = element_of(quads, index);
  if (!digits_dropped() && !is_typed(element)) digits_dropped() = true;
  return nearest_double(element);
}

void* read_doubles(SEXP quads, Rboolean /*writeable*/) {
  Store& store = store_of(quads);
  if (R_altrep_data2(quads) == R_NilValue) {
    R_set_altrep_data2(quads, Rf_allocVector(REALSXP, store.count));
    std::transform(store.elements(), store.elements() + store.count, REAL(R_altrep_data2(quads)), nearest_double);
  }
  note_reading_all(store);
  return REAL(R_altrep_data2(quads));
}

SEXP duplicate(SEXP quads, Rboolean /*deep*/) {
  read_quads(quads);
  return vector_on(R_altrep_data1(quads));
}

// So x[i] keeps its digits even in code that knows nothing of us. The positions count from 1.
template <int Parts>
SEXP subset(SEXP quads, SEXP positions, SEXP /*call*/) {
  const R_xlen_t count = Rf_xlength(positions);
  const Protected result(vector_on(raw_store(Parts * count, Parts * count)));
  Quad* out = store_of(result).elements();
  const auto end = static_cast<double>(store_of(quads).count) / Parts + 1;
  for (R_xlen_t i = 0; i < count; ++i) {
    const double position = TYPEOF(positions) == INTSXP ? INTEGER_ELT(positions, i) : REAL_ELT(positions, i);
    const bool exists = position >= 1 && position < end;
    for (int part = 0; part < Parts; ++part)
      *out++ = exists ? element_of(quads, Parts * (static_cast<R_xlen_t>(position) - 1) + part) : kMissing;
  }
  return result;
}

// Users keep these bytes: one for the version, and then each element, least significant byte first. A complex
// vector is saved as its parts, under the name of its own class.
constexpr Rbyte kFormatVersion = 1;

SEXP saved_form(SEXP quads) {
  const Quad* elements = read_quads(quads);
  const R_xlen_t bytes = store_of(quads).count * R_xlen_t{sizeof(Quad)};
  SEXP saved = Rf_allocVector(RAWSXP, 1 + bytes);
  RAW(saved)[0] = kFormatVersion;
  std::memcpy(RAW(saved) + 1, elements, bytes);
  return saved;
}

SEXP from_saved_form(SEXP /*class*/, SEXP saved) {
  const bool has_version = TYPEOF(saved) == RAWSXP && Rf_xlength(saved) > 0;
  if (has_version && RAW(saved)[0] > kFormatVersion)
    Rf_error("This quadruple vector was saved by a newer quadtorch. Upgrade to use it.");
  if (!has_version || Rf_xlength(saved) % R_xlen_t{sizeof(Quad)} != 1) Rf_error("A saved quadruple vector is damaged.");
  const R_xlen_t count = Rf_xlength(saved) / R_xlen_t{sizeof(Quad)};
  SEXP quads = vector_on(raw_store(count, count));
  std::memcpy(store_of(quads).elements(), RAW(saved) + 1, count * sizeof(Quad));
  return quads;
}

void register_complex_vector(DllInfo* dll) {
  complex_class = R_make_altcomplex_class("complex_quadruple", "quadtorch", dll);
  R_set_altrep_Length_method(complex_class, [](SEXP z) { return store_of(parts_of(z)).count / 2; });
  R_set_altrep_Duplicate_method(complex_class,
                                [](SEXP z, Rboolean deep) { return complex_on(duplicate(parts_of(z), deep)); });
  R_set_altrep_Serialized_state_method(complex_class, [](SEXP z) { return saved_form(parts_of(z)); });
  R_set_altrep_Unserialize_method(complex_class, [](SEXP kind, SEXP saved) {
    SEXP parts = from_saved_form(kind, saved);
    if (store_of(parts).count % 2 != 0) Rf_error("A saved quadruple vector is damaged.");
    return complex_on(parts);
  });
  R_set_altvec_Dataptr_method(complex_class,
                              [](SEXP z, Rboolean writeable) { return read_doubles(parts_of(z), writeable); });
  R_set_altvec_Extract_subset_method(complex_class, [](SEXP z, SEXP positions, SEXP call) {
    return complex_on(subset<2>(parts_of(z), positions, call));
  });
  R_set_altcomplex_Elt_method(complex_class, [](SEXP z, R_xlen_t i) {
    return r_complex(read_double(parts_of(z), 2 * i), read_double(parts_of(z), 2 * i + 1));
  });
}

// To set attributes on a long vector without copying it, R wraps it in a class of its own, with the vector in data1.
template <int Type>
SEXP find_vector(SEXP object, R_altrep_class_t kind) {
  while (TYPEOF(object) == Type && ALTREP(object) != 0) {
    if (R_altrep_inherits(object, kind)) return object;
    SEXP inner = R_altrep_data1(object);
    if (TYPEOF(inner) != Type || Rf_xlength(inner) != Rf_xlength(object)) break;
    object = inner;
  }
  return nullptr;
}

}  // namespace

void register_quad_vector(DllInfo* dll) {
  quads_class = R_make_altreal_class("quadruple", "quadtorch", dll);
  R_set_altrep_Length_method(quads_class, [](SEXP quads) { return store_of(quads).count; });
  R_set_altrep_Duplicate_method(quads_class, duplicate);
  R_set_altrep_Serialized_state_method(quads_class, saved_form);
  R_set_altrep_Unserialize_method(quads_class, from_saved_form);
  R_set_altvec_Dataptr_method(quads_class, read_doubles);
  R_set_altvec_Extract_subset_method(quads_class, subset<1>);
  R_set_altreal_Elt_method(quads_class, read_double);
  register_complex_vector(dll);
}

SEXP find_quads(SEXP object) { return find_vector<REALSXP>(object, quads_class); }

bool is_number_vector(SEXP object) {
  return TYPEOF(object) == REALSXP || TYPEOF(object) == INTSXP || TYPEOF(object) == LGLSXP;
}

SEXP new_quads(R_xlen_t count, Quad*& elements) {
  SEXP quads = vector_on(count < kLargeCount ? raw_store(count, count) : block_store(count));
  elements = store_of(quads).elements();
  return quads;
}

SEXP quad_scalar(Quad value) {
  const int exponent = value.biased_exponent() - Quad::kBias;
  const bool whole =
      exponent >= 0 && exponent < DBL_MANT_DIG && (value.bits() & low_bits(Quad::kFractionBits - exponent)) == 0;
  if (whole || value.is_zero() || !value.is_finite()) return Rf_ScalarReal(nearest_double(value));
  Quad* element = nullptr;
  SEXP quads = new_quads(1, element);
  *element = value;
  return quads;
}

Quad quad_element(SEXP numbers, R_xlen_t index) {
  if (TYPEOF(numbers) == REALSXP) {
    SEXP quads = find_quads(numbers);
    return quads != nullptr ? element_of(quads, index) : typed_value(REAL_ELT(numbers, index));
  }
  const int whole = TYPEOF(numbers) == INTSXP ? INTEGER_ELT(numbers, index) : LOGICAL_ELT(numbers, index);
  return whole == NA_INTEGER ? kMissing : Quad(whole);
}

SEXP as_quads(SEXP numbers) {
  if (SEXP quads = find_quads(numbers)) return quads;
  if (!is_number_vector(numbers) && numbers != R_NilValue)
    fail(Fault::argument, "needs numbers, not an R object of type ", Rf_type2char(TYPEOF(numbers)), ".");
  Quad* out = nullptr;
  const R_xlen_t count = Rf_xlength(numbers);
  const Protected quads(new_quads(count, out));
  for (R_xlen_t i = 0; i < count; ++i) out[i] = quad_element(numbers, i);
  return quads;
}

const Quad* read_quads(SEXP quads) {
  SEXP doubles = R_altrep_data2(quads);
  for (R_xlen_t i = 0; doubles != R_NilValue && i < Rf_xlength(doubles); ++i) {
    if (was_overwritten(REAL(doubles)[i], store_of(quads).elements()[i]))
      own_store(quads, 0).elements()[i] = typed_value(REAL(doubles)[i]);
  }
  return store_of(quads).elements();
}

void write_quad(SEXP quads, R_xlen_t index, Quad value) {
  if (index == store_of(quads).count) {
    read_quads(quads);
    R_set_altrep_data2(quads, R_NilValue);
    ++own_store(quads, index + 1).count;
  }
  own_store(quads, 0).elements()[index] = value;
  if (R_altrep_data2(quads) != R_NilValue) REAL(R_altrep_data2(quads))[index] = nearest_double(value);
}

SEXP find_complex_quads(SEXP object) { return find_vector<CPLXSXP>(object, complex_class); }

SEXP parts_of(SEXP quads) { return R_altrep_data1(quads); }

SEXP complex_on(SEXP parts) {
  const Protected kept(parts);
  return R_new_altrep(complex_class, parts, R_NilValue);
}

SEXP new_quads(R_xlen_t count, Complex<Quad>*& elements) {
  Quad* parts = nullptr;
  SEXP quads = complex_on(new_quads(2 * count, parts));
  elements = reinterpret_cast<Complex<Quad>*>(parts);
  return quads;
}

SEXP quad_scalar(Complex<Quad> value) {
  Complex<Quad>* element = nullptr;
  SEXP quads = new_quads(1, element);
  *element = value;
  return quads;
}

Complex<Quad> complex_element(SEXP numbers, R_xlen_t index) {
  if (SEXP quads = find_complex_quads(numbers))
    return {element_of(parts_of(quads), 2 * index), element_of(parts_of(quads), 2 * index + 1)};
  if (is_complex_vector(numbers)) {
    const Rcomplex z = COMPLEX_ELT(numbers, index);
    return {typed_value(z.r), typed_value(z.i)};
  }
  const Quad real = quad_element(numbers, index);
  if (!is_missing(real)) return real;
  // The imaginary part that NA gets depends on its type, and on the version of R.
  const Protected missing(TYPEOF(numbers) == REALSXP ? Rf_ScalarReal(NA_REAL) : Rf_ScalarInteger(NA_INTEGER));
  return {real, binary_value(Rf_asComplex(missing).i)};
}

SEXP as_complex_quads(SEXP numbers) {
  if (SEXP quads = find_complex_quads(numbers)) return quads;
  const Protected source(is_complex_vector(numbers) || is_number_vector(numbers) ? numbers : as_quads(numbers));
  Complex<Quad>* out = nullptr;
  const R_xlen_t count = Rf_xlength(source);
  const Protected quads(new_quads(count, out));
  for (R_xlen_t i = 0; i < count; ++i) out[i] = complex_element(source, i);
  return quads;
}

const Complex<Quad>* read_complex_quads(SEXP quads) {
  return reinterpret_cast<const Complex<Quad>*>(read_quads(parts_of(quads)));
}

void write_quad(SEXP quads, R_xlen_t index, Complex<Quad> value) {
  write_quad(parts_of(quads), 2 * index, value.re);
  write_quad(parts_of(quads), 2 * index + 1, value.im);
}

bool& digits_dropped() {
  static bool dropped = false;
  return dropped;
}

}  // namespace qt::bridge
