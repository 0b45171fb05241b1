#include "autograd/record.h"

#include <algorithm>

#include "autograd/primitives.h"
#include "cpu/map/copy.h"

namespace qt::autograd {

Record::Record(std::string_view name, Tensor result)
    : name_(name), result_(std::move(result)), active_(context().records_gradients && is_inexact(result_.dtype())) {}

Record::~Record() = default;

Record& Record::passes_to(const Tensor& input) {
  return wrt(input, [](In grad) { return grad; });
}

Record& Record::constant_in(const Tensor& input) {
  return wrt(input, [shape = input.shape()](In grad) { return cpu::full(shape, 0, grad.dtype()); });
}

template <size_t Count, class F>
Record& Record::add_if_wanted(In input, F rule, SavedList saved) {
  if (is_wanted(input)) add(input, unpacking(rule, std::make_index_sequence<Count>{}), saved);
  return *this;
}

Record& Record::wrt_plain(In input, Tensor (*rule)(In), SavedList saved) {
  return add_if_wanted<0>(input, rule, saved);
}
Record& Record::wrt_plain(In input, Tensor (*rule)(In, In), SavedList saved) {
  return add_if_wanted<1>(input, rule, saved);
}
Record& Record::wrt_plain(In input, Tensor (*rule)(In, In, In), SavedList saved) {
  return add_if_wanted<2>(input, rule, saved);
}
Record& Record::wrt_plain(In input, Tensor (*rule)(In, In, In, In), SavedList saved) {
  return add_if_wanted<3>(input, rule, saved);
}

void Record::add(In input, Rule rule, SavedList saved) {
  inputs_.push_back(edge_of(input));
  steps_.push_back({std::move(rule), saved_.size()});
  for (const Tensor* tensor : saved) saved_.emplace_back(*tensor, tensor->is(result_) ? 0 : -1);
}

Record::operator Tensor() {
  if (inputs_.empty()) return std::move(result_);
  auto backward = [steps = std::move(steps_)](const Tensors& grads, Tensors saved, const std::vector<bool>& wanted) {
    const DType dtype = grads.front().dtype();
    for (Tensor& tensor : saved) {
      if (tensor.dtype() == DType::boolean) continue;
      tensor = cast(tensor, of_kind(tensor.is_literal() ? compute_dtype(dtype) : dtype, tensor.dtype()));
    }
    Tensors results(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      if (wanted[i]) results[i] = steps[i].rule(grads.front(), saved.data() + steps[i].first_saved);
    }
    return results;
  };
  const std::shared_ptr<Node> node = Node::make(std::string(name_), std::move(inputs_), std::move(backward));
  node->saved = std::move(saved_);
  set_edge(result_, node->add_output(result_));
  return std::move(result_);
}

bool is_recorded(const Tensors& inputs) {
  return context().records_gradients && std::any_of(inputs.begin(), inputs.end(), requires_grad);
}

std::shared_ptr<Node> record_jointly(std::string_view name, const Tensors& results, const Tensors& inputs,
                                     const Tensors& saved, Backward backward) {
  if (!is_recorded(inputs)) return nullptr;
  std::vector<Edge> edges;
  edges.reserve(inputs.size());
  for (const Tensor& input : inputs) edges.push_back(edge_of(input));
  std::shared_ptr<Node> node = Node::make(std::string(name), std::move(edges), std::move(backward));
  for (const Tensor& tensor : saved) {
    const auto own = std::find_if(results.begin(), results.end(),
                                  [&](In result) { return result.is(tensor) && is_inexact(result.dtype()); });
    node->saved.emplace_back(tensor, own == results.end() ? -1 : own - results.begin());
  }
  for (const Tensor& result : results) {
    Edge edge = node->add_output(result);
    if (is_inexact(result.dtype())) set_edge(result, std::move(edge));
  }
  return node;
}

Tensor named(std::string_view name, Tensor result) {
  if (!is_leaf(result)) edge_of(result).node->name = name;
  return result;
}

}  // namespace qt::autograd
