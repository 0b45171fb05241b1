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
    all += dtype_name(tensor.dtype());
    for (const int64_t size : tensor.shape()) all.append(",").append(std::to_string(size));
    all += ';';
  }
  return all;
}

const ops::Family kTracing{
    {"set_tracing(on)", +[](bool on) { return std::exchange(tracing, on); }, ops::kInternal | ops::kUntraced},
    {"identity(x)", identity, ops::kInternal | ops::kComplex},
    {"forms(tensors)", forms, ops::kInternal | ops::kComplex},
};

}  // namespace

bool is_tracing() { return tracing; }

void trace_op(const ops::Declaration& op, const ops::Arguments& bound, SEXP arguments, SEXP result) {
  if (op.has(ops::kUntraced)) return;
  const Protected kept(result);
  const Protected name(utf8_string(op.name()));
  const Protected sized_by_values(
      Rf_ScalarLogical(static_cast<int>((op.traits_for(bound) & ops::kSizedByValues) != 0)));
  call_r("trace_op", {name, arguments, result, sized_by_values});
}

void trace_condition(SEXP handle) {
  SEXP call = PROTECT(Rf_lang2(Rf_install("trace_condition"), handle));
  Rf_eval(call, package_namespace());
  UNPROTECT(1);
}

}  // namespace qt::bridge
