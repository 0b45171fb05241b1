#include "bridge/handle.h"

#include <R_ext/Altrep.h>

#include <cstdio>
#include <unordered_set>

#include "bridge/tracing.h"
#include "io/tensor_bytes.h"
#include "runtime/memory.h"

namespace qt::bridge {
namespace {

// Every handle that has not been finalized. Never destroyed, since R may finalize at exit.
auto& live_handles = *new std::unordered_set<SEXP>;

R_altrep_class_t bytes_class;
R_altrep_class_t truth_class;

// R asks for the data once for each few kilobytes that it writes, so the bytes are kept until the
// next tensor's are wanted, or the next operation starts.
const Tensor* stored_owner = nullptr;
Block stored_bytes;

SEXP tensor_class() {
  static SEXP names = constant_strings({"quadtorch_tensor", "torch.Tensor"});
  return names;
}

SEXP handle_symbol() {
  static SEXP symbol = Rf_install("handle");
  return symbol;
}

// Both ALTREP classes keep the handle in data1. Only a finalizer can see one that is already freed.
const Tensor& owner_of(SEXP altrep) {
  const auto* tensor = static_cast<const Tensor*>(R_ExternalPtrAddr(R_altrep_data1(altrep)));
  if (tensor == nullptr) Rf_error("The tensor has been freed.");
  return *tensor;
}

R_xlen_t bytes_length(SEXP bytes) { return io::stored_size(owner_of(bytes)); }

// R calls the ALTREP methods itself, so no exception may leave one.
template <class F>
auto or_r_error(const char* action, const F& work) {
  char problem[256];
  Fault fault = Fault::memory;
  const auto note = [&](const char* cause) {
    std::snprintf(problem, sizeof problem, "Cannot %s the tensor: %s", action, cause);
  };
  try {
    return work();
  } catch (const Error& error) {
    fault = error.fault();
    note(error.what());
  } catch (const std::bad_alloc&) {
    note("ran out of memory.");
  } catch (...) {  // An interrupt cannot resume from here, so it becomes an error.
    fault = Fault::value;
    note("it was interrupted.");
  }
  SEXP kind = PROTECT(utf8_string(fault_name(fault)));
  SEXP message = PROTECT(Rf_mkString(problem));
  Rf_eval(PROTECT(Rf_lang3(Rf_install("abort"), kind, message)), package_namespace());
  __builtin_unreachable();
}

void* bytes_data(SEXP bytes, Rboolean /*writeable*/) {
  const Tensor& tensor = owner_of(bytes);
  if (stored_owner == &tensor) return stored_bytes.data();
  return or_r_error("serialize", [&] {
    forget_stored_bytes();
    stored_bytes = Block(io::stored_size(tensor), 1);
    io::store_tensor(tensor, stored_bytes.data());
    stored_owner = &tensor;
    return stored_bytes.data();
  });
}

int truth_of(const Tensor& tensor) {
  return tensor.numel() == 1 ? static_cast<int>(tensor.at(0).to<bool>()) : NA_LOGICAL;
}

// Reads the tensor each time, so that the logical follows in-place changes.
int truth_element(SEXP truth, R_xlen_t /*index*/) {
  if (is_tracing()) trace_condition(R_altrep_data1(truth));
  const Tensor& tensor = owner_of(truth);
  return or_r_error("read", [&] { return truth_of(tensor); });
}

void* truth_data(SEXP truth, Rboolean /*writeable*/) {
  if (R_altrep_data2(truth) == R_NilValue) R_set_altrep_data2(truth, Rf_allocVector(LGLSXP, 1));
  int* cell = LOGICAL(R_altrep_data2(truth));
  *cell = truth_element(truth, 0);
  return cell;
}

void finalize(SEXP handle) {
  const auto* tensor = static_cast<const Tensor*>(R_ExternalPtrAddr(handle));
  if (tensor == stored_owner) forget_stored_bytes();
  R_ClearExternalPtr(handle);
  live_handles.erase(handle);
  delete tensor;
}

void attach(SEXP handle, const Tensor& tensor) {
  R_RegisterCFinalizerEx(handle, finalize, FALSE);
  R_SetExternalPtrProtected(handle, R_new_altrep(bytes_class, handle, R_NilValue));
  auto owned = std::make_unique<Tensor>(tensor);
  live_handles.insert(handle);
  R_SetExternalPtrAddr(handle, owned.release());
}

}  // namespace

// The bytes have no Serialized_state method. With one, saveRDS(version = 2) would store nothing,
// and saving again where the package is absent would destroy the data.
void register_handle_classes(DllInfo* dll) {
  bytes_class = R_make_altraw_class("tensor_bytes", "quadtorch", dll);
  R_set_altrep_Length_method(bytes_class, bytes_length);
  R_set_altvec_Dataptr_method(bytes_class, bytes_data);
  truth_class = R_make_altlogical_class("tensor_truth", "quadtorch", dll);
  R_set_altrep_Length_method(truth_class, [](SEXP) -> R_xlen_t { return 1; });
  R_set_altlogical_Elt_method(truth_class, truth_element);
  R_set_altvec_Dataptr_method(truth_class, truth_data);
}

SEXP wrap_tensor(const Tensor& tensor) {
  const Protected handle(R_MakeExternalPtr(nullptr, package_namespace(), R_NilValue));
  attach(handle, tensor);
  Rf_classgets(handle, tensor_class());
  return handle;
}

SEXP wrap_truth(const Tensor& tensor) {
  const Protected handle(wrap_tensor(tensor));
  const Protected truth(R_new_altrep(truth_class, handle, R_NilValue));
  Rf_setAttrib(truth, handle_symbol(), handle);
  Rf_classgets(truth, tensor_class());
  return truth;
}

Tensor unwrap_tensor(SEXP object) {
  SEXP handle = TYPEOF(object) == LGLSXP ? Rf_getAttrib(object, handle_symbol()) : object;
  if (TYPEOF(handle) != EXTPTRSXP || (R_ExternalPtrAddr(handle) != nullptr && live_handles.count(handle) == 0))
    fail(Fault::argument, "an object has the class of a tensor, but holds none.");
  if (R_ExternalPtrAddr(handle) == nullptr) {
    SEXP bytes = R_ExternalPtrProtected(handle);
    if (TYPEOF(bytes) != RAWSXP || R_altrep_inherits(bytes, bytes_class))
      fail(Fault::format, "the tensor has lost its data.");
    attach(handle, io::load_tensor(reinterpret_cast<const std::byte*>(RAW(bytes)), Rf_xlength(bytes)));
  }
  return *static_cast<const Tensor*>(R_ExternalPtrAddr(handle));
}

void refresh_truth(SEXP object) {
  if (TYPEOF(object) != LGLSXP || ALTREP(object) != 0 || Rf_xlength(object) != 1) return;
  LOGICAL(object)[0] = truth_of(unwrap_tensor(object));
}

// serialize() does not look at an ALTREP object's data2.
void make_handles_keep(FunctionRef<SEXP(const Tensor&)> object_for) {
  for (SEXP handle : live_handles) {
    R_set_altrep_data2(R_ExternalPtrProtected(handle),
                       object_for(*static_cast<const Tensor*>(R_ExternalPtrAddr(handle))));
  }
}

void forget_stored_bytes() {
  stored_owner = nullptr;
  stored_bytes = {};
}

}  // namespace qt::bridge
