// The autograd API.
#include "api/literal.h"
#include "api/op.h"
#include "autograd/engine.h"
#include "autograd/form_changes.h"
#include "autograd/graph.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// One seed for each output, from NULL, a tensor, or a list of either.
autograd::Pass make_pass(const Tensors& outputs, const Argument& seeds, std::optional<bool> retain_graph,
                         bool create_graph) {
  autograd::Pass pass{outputs, {}, retain_graph.value_or(create_graph), create_graph};
  const auto* list = seeds.value().get<List>();
  const bool per_output =
      list != nullptr &&
      (outputs.size() != 1 || (list->items.size() == 1 && list->items.front().get<Scalar>() == nullptr));
  const std::vector<Value> given =
      per_output ? list->items : std::vector<Value>(seeds.value().is_none() ? outputs.size() : 1, seeds.value());
  if (given.size() != outputs.size())
    fail(Fault::argument, "got ", counted(length(given), "gradient"), " for ", counted(length(outputs), "output"), ".");
  for (const Value& seed : given)
    pass.seeds.push_back(seed.is_none() ? Tensor() : Tensor(seeds.item(seed).as<Operand>()));
  return pass;
}

void backward(const Tensors& outputs, const Argument& seeds, std::optional<bool> retain_graph, bool create_graph,
              const std::optional<Tensors>& inputs) {
  if (inputs && inputs->empty()) fail(Fault::argument, "`inputs` is empty.");
  autograd::backward(make_pass(outputs, seeds, retain_graph, create_graph), inputs.value_or(Tensors{}));
}

Tensors grad_of(const Tensors& outputs, const Tensors& inputs, const Argument& seeds, std::optional<bool> retain_graph,
                bool create_graph, std::optional<bool> allow_unused, bool materialize) {
  Tensors grads = autograd::gradients(make_pass(outputs, seeds, retain_graph, create_graph), inputs);
  for (int64_t i = 0; i < length(grads); ++i) {
    if (!grads[i].defined() && !allow_unused.value_or(materialize)) {
      fail(Fault::autograd, "the outputs do not depend on input ", i + 1,
           ". Pass allow_unused = TRUE to get NULL for it.");
    }
    // The engine's gradients may share memory with each other, or with a seed.
    const ScopedValue<bool> recording(context().records_gradients, create_graph);
    grads[i] = grads[i].defined() ? (grads[i].is_contiguous() && create_graph ? grads[i] : clone(grads[i]))
               : materialize      ? zeros_like(inputs[i])
                                  : Tensor();
  }
  return grads;
}

Tensor get_grad(const Tensor& input) {
  Tensor grad = input.autograd() ? input.autograd()->grad : Tensor();
  if (!grad.defined() && !autograd::is_leaf(input) && !autograd::keeps_grad(input)) {
    warn("autograd",
         "this tensor is not a leaf, so backward() does not fill in its `grad`. Call retain_grad() on it first.");
  }
  return grad;
}

void set_grad(const Tensor& input, const std::optional<Operand>& value) {
  Tensor grad;
  if (value) {
    grad = settle_literal(*value, input.dtype());
    if (grad.is(input)) fail(Fault::autograd, "a tensor cannot be its own gradient.");
    if (grad.shape() != input.shape() || grad.dtype() != input.dtype()) {
      fail(grad.dtype() != input.dtype() ? Fault::dtype : Fault::shape, "a ", input.dtype(), " tensor of shape ",
           input.shape(), " cannot have a ", grad.dtype(), " gradient of shape ", grad.shape(), ".");
    }
  }
  autograd::state_of(input).grad = grad;
}

void set_data(const Tensor& input, const Operand& value) {
  if (!value.is(input)) autograd::set_data(input, settle_literal(value, result_type({input, value})));
}

Tensor set_requires_grad(const Tensor& input, bool wanted) {
  autograd::set_requires_grad(input, wanted);
  return input;
}

Tensor detach_in_place(const Tensor& input) {
  if (input.autograd() && input.autograd()->base.defined())
    fail(Fault::autograd, "a view cannot be detached in place. Use detach().");
  autograd::set_edge(input, {});
  return input;
}

Value grad_fn(const Tensor& input) { return autograd::is_leaf(input) ? Value() : Value(autograd::grad_fn_name(input)); }

const Family kGradients{
    {"backward(input, gradient = none, retain_graph = none, create_graph = false, inputs = none)", backward,
     kMethod | kAnyDevices | kComplex},
    {"autograd.backward(tensors, grad_tensors = none, retain_graph = none, create_graph = false, inputs = none)",
     SameAs{"backward"}},
    {"autograd.grad(outputs, inputs, grad_outputs = none, retain_graph = none, create_graph = false, allow_unused = "
     "none, materialize_grads = false)",
     grad_of, kKeepsDTypesApart | kAnyDevices | kComplex},
    {"requires_grad(input)", autograd::requires_grad, kProperty | kReadsNoValues | kComplex},
    {"requires_grad_(input, requires_grad = true)", set_requires_grad, kMethod | kComplex},
    {"requires_grad<-(input, value)", set_requires_grad, kSetter | kComplex},
    {"grad(input)", get_grad, kProperty | kComplex},
    {"grad<-(input, value)", set_grad, kSetter | kComplex},
    {"data(input)", +[](In input) { return input.alias(); }, kProperty | kComplex},
    {"data<-(input, value)", set_data, kSetter | kAnyDevices | kComplex},
    {"detach(input)", +[](In input) { return input.alias(); }, kPerElement | kComplex},
    {"detach_(input)", detach_in_place, kPerElement | kComplex},
    {"form_changes()", +[] { return autograd::form_changes; }, kInternal | kUntraced | kComplex},
    {"grad_fn(input)", grad_fn, kInternal | kReadsNoValues | kComplex},
    {"is_leaf(input)", autograd::is_leaf, kProperty | kReadsNoValues | kComplex},
    {"retain_grad(input)", autograd::retain_grad, kMethod | kComplex},
};

}  // namespace
}  // namespace qt::ops
