#include "bridge/tracing.h"

#include "api/op.h"

namespace qt::bridge {
namespace {

bool tracing = false;

// Names the tensor, and the memory that it shares with its views, for as long as it lives.
ops::Strings identity(const Tensor& tensor) {
  const auto address = [](const void* pointer) { return std::to_string(reinterpret_cast<uintptr_t>(pointer)); };
  return {{address(&tensor.layout()), address(&tensor.storage())}, {2}, {}};
}

// Text that changes with the dtype or the shape of any of the tensors.
std::string forms(const Tensors& tensors) {
  std::string all;
  for (const Tensor& tensor : tensors) {
    all += std::to_string(static_cast<int>(tensor.dtype()));
    for (const int64_t size : tensor.shape()) all.append(",").append(std::to_string(size));
    all += ';';
  }
  return all;
}

const ops::Family kTracing{
    {"set_tracing", +[](bool on) { return std::exchange(tracing, on); }}, {"identity", identity}, {"forms", forms}};

}  // namespace

bool is_tracing() { return tracing; }

void trace_op(std::string_view name, SEXP arguments, SEXP result) {
  if (name == "set_tracing") return;
  const Protected kept(result);
  call_r("trace_op", {Protected(Rf_ScalarString(Protected(utf8_char(name)))), arguments, result});
}

void trace_condition(SEXP handle) {
  SEXP call = PROTECT(Rf_lang2(Rf_install("trace_condition"), handle));
  Rf_eval(call, package_namespace());
  UNPROTECT(1);
}

}  // namespace qt::bridge
