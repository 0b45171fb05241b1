// Hooks and custom gradients, which call the host's functions during a backward pass.
#include <algorithm>

#include "api/literal.h"
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

std::shared_ptr<Callback> function_of(const Argument& argument) {
  const auto* callback = argument.value().get<std::shared_ptr<Callback>>();
  if (callback == nullptr) argument.reject("a function");
  return *callback;
}

// A list of tensors and NULLs.
Tensors optional_tensors(const Argument& argument) {
  const auto* list = argument.value().get<List>();
  if (list == nullptr) argument.reject("a list");
  Tensors tensors;
  for (const Value& item : list->items) {
    if (!item.is_none() && item.get<Tensor>() == nullptr) argument.item(item).reject("tensors");
    tensors.push_back(item.is_none() ? Tensor() : *item.get<Tensor>());
  }
  return tensors;
}

// What a user's function gave as a gradient.
Tensor returned_gradient(const Value& value, DType dtype) {
  if (value.is_none()) return {};
  const auto* tensor = value.get<Tensor>();
  if (tensor == nullptr) return to_tensor(value, dtype);
  if (has_quad_precision(dtype) && is_inexact(tensor->dtype()) && !has_quad_precision(tensor->dtype())) {
    warn("precision", text("an R function gave a ", tensor->dtype(), " gradient for a ", dtype, " tensor."));
  }
  return *tensor;
}

void remember(autograd::Node& node, const std::shared_ptr<Callback>& function) {
  auto& functions = node.host_functions;
  functions.erase(std::remove_if(functions.begin(), functions.end(), [](const auto& each) { return each.expired(); }),
                  functions.end());
  functions.push_back(function);
}

// The function returns a list of the new gradient or NULL, or, once it is removed, NULL itself.
void register_hook(const Tensor& input, const Argument& hook) {
  const std::shared_ptr<Callback> function = function_of(hook);
  const autograd::Edge edge = autograd::edge_of(input);
  if (!edge.node) fail(Fault::autograd, "the tensor does not require a gradient, so a hook would never run.");
  remember(*edge.node, function);
  edge.node->outputs[edge.output].hooks.push_back(
      std::make_shared<autograd::Hook>([function](In grad) -> std::optional<Tensor> {
        const Value answer = function->call({grad});
        const auto* list = answer.get<List>();
        if (list == nullptr || list->items.size() != 1) return std::nullopt;
        return returned_gradient(list->items.front(), grad.dtype());
      }));
}

// Gives the outputs of a custom function their history. `backward` takes a list of their gradients
// and one of the saved tensors, and returns a list with an item for each input.
Tensors record_function(const std::string& name, const Argument& given_outputs, const Argument& given_inputs,
                        const Argument& given_saved, const Argument& given_constants, const Argument& backward) {
  const std::shared_ptr<Callback> function = function_of(backward);
  const Tensors inputs = optional_tensors(given_inputs);
  const Tensors constants = optional_tensors(given_constants);
  Tensors saved = optional_tensors(given_saved);
  Tensors outputs = optional_tensors(given_outputs);
  const auto any_of = [](const Tensors& tensors, const auto& test) {
    return std::any_of(tensors.begin(), tensors.end(), [&](In each) { return each.defined() && test(each); });
  };
  Tensors results;
  for (Tensor& output : outputs) {
    if (!output.defined()) continue;
    const Tensor made = output;
    const auto is_made = [&](In each) { return each.is(made); };
    // Through shared memory, one tensor could be changed behind another's history.
    const auto overlaps = [&](In other) { return other.shares_storage(made); };
    output = any_of(inputs, overlaps) || any_of(results, overlaps) ? clone(made.alias()) : made.alias();
    if (!any_of(inputs, is_made)) std::replace_if(saved.begin(), saved.end(), is_made, output);
    results.push_back(any_of(constants, is_made) ? output.alias() : output);
  }
  std::vector<std::pair<Shape, DType>> kinds;
  for (const Tensor& result : results) kinds.emplace_back(result.shape(), result.dtype());
  std::vector<DType> input_dtypes;
  for (const Tensor& input : inputs) input_dtypes.push_back(input.defined() ? input.dtype() : DType::float64);

  const auto node = autograd::record_jointly(
      name, results, inputs, saved, [=](Tensors grads, const Tensors& restored, const std::vector<bool>&) {
        // Copies, since the function may change them in place.
        for (size_t i = 0; i < grads.size(); ++i)
          grads[i] = grads[i].defined() ? clone(grads[i]) : zeros(kinds[i].first, kinds[i].second);
        const Value answer = function->call({grads, restored});
        const auto* list = answer.get<List>();
        if (list == nullptr || list->items.size() != input_dtypes.size()) {
          fail(Fault::autograd, name, " must return ", counted(length(input_dtypes), "gradient"),
               ", one for each argument of forward(), with NULL for those that need none.");
        }
        Tensors input_grads;
        for (size_t i = 0; i < input_dtypes.size(); ++i)
          input_grads.push_back(returned_gradient(list->items[i], input_dtypes[i]));
        return input_grads;
      });
  if (node) remember(*node, function);
  return outputs;
}

const Family kCallbacks{
    {"register_hook(input, hook)", register_hook, kInternal | kComplex},
    {"record_function(name, outputs, inputs, saved_tensors, non_differentiable, backward)", record_function,
     kInternal | kKeepsDTypesApart | kAnyDevices | kComplex},
};

}  // namespace
}  // namespace qt::ops
