#include "autograd/graph.h"

#include "autograd/form_changes.h"
#include "autograd/views.h"

namespace qt::autograd {
namespace {

uint64_t sequence_counter = 0;

// Objects that die while another of their type is being deleted wait in a list, which takes no allocation.
template <class T>
void delete_in_turn(T* object) {
  static T* waiting = nullptr;
  static bool deleting = false;
  object->next_to_delete = std::exchange(waiting, object);
  if (deleting) return;
  const ScopedValue<bool> outermost(deleting, true);
  while (waiting != nullptr) {
    const T* dead = waiting;
    waiting = dead->next_to_delete;
    delete dead;
  }
}

void attach_leaf_node(const Tensor& tensor) {
  AutogradState& state = state_of(tensor);
  Edge edge = Node::make("AccumulateGrad", {}, nullptr)->add_output(tensor);
  Node::Output& output = edge.node->outputs.front();
  output.keeper = tensor.autograd();
  if (state.edge.node) {
    output.hooks = state.edge.node->outputs.front().hooks;
    edge.node->host_functions = state.edge.node->host_functions;
  }
  state.edge = std::move(edge);
}

}  // namespace

SavedTensor::SavedTensor(const Tensor& tensor, int64_t own_output) : own_output_(own_output) {
  if (!tensor.defined()) return;
  data_ = tensor.alias();
  version_ = tensor.version();
  if (own_output < 0) edge_ = edge_of(tensor);
}

Tensor SavedTensor::restore(Node& owner) const {
  if (!data_.defined()) return {};
  if (data_.version() != version_) {
    fail(Fault::autograd, "a ", data_.dtype(), " tensor of shape ", data_.shape(), " that ", owner.name,
         " needs for the gradient was modified in place after it was used. Change a clone() of it instead.");
  }
  if (!context().records_gradients) return data_;
  return with_edge(data_, own_output_ < 0 ? edge_ : Edge{owner.shared_from_this(), own_output_});
}

std::shared_ptr<Node> Node::make(std::string name, std::vector<Edge> inputs, Backward backward) {
  std::shared_ptr<Node> node(new Node, delete_in_turn<Node>);
  node->name = std::move(name);
  node->inputs = std::move(inputs);
  node->backward = std::move(backward);
  // Leaves come last, so that a pass that fails has changed no leaf's gradient.
  node->sequence = node->is_leaf() ? 0 : ++sequence_counter;
  return node;
}

Edge Node::add_output(const Tensor& tensor) {
  outputs.push_back({tensor.shape(), tensor.dtype(), tensor.device(), {}, {}});
  return {shared_from_this(), length(outputs) - 1};
}

Tensors Node::restore_saved() {
  if (released_) {
    fail(Fault::autograd, "cannot go backward through ", name,
         " a second time: its saved tensors were freed. Pass retain_graph = TRUE the first time.");
  }
  Tensors tensors;
  tensors.reserve(saved.size());
  for (const SavedTensor& tensor : saved) tensors.push_back(tensor.restore(*this));
  return tensors;
}

void Node::release_saved() {
  if (saved.empty()) return;
  released_ = true;
  saved.clear();
  backward = nullptr;
}

AutogradState& state_of(const Tensor& tensor) {
  if (!tensor.autograd()) tensor.autograd().reset(new AutogradState, delete_in_turn<AutogradState>);
  return *tensor.autograd();
}

bool requires_grad(const Tensor& tensor) {
  if (!tensor.defined() || !tensor.autograd()) return false;
  follow_base(tensor);
  return tensor.autograd()->requires_grad;
}

bool is_leaf(const Tensor& tensor) { return !requires_grad(tensor) || tensor.autograd()->edge.node->is_leaf(); }

Edge edge_of(const Tensor& tensor) { return requires_grad(tensor) ? tensor.autograd()->edge : Edge{}; }

void set_edge(const Tensor& tensor, Edge edge) {
  AutogradState& state = state_of(tensor);
  if (state.edge.node && !state.edge.node->is_leaf() && edge.node) {
    std::weak_ptr<AutogradState>& keeper = state.edge.node->outputs[state.edge.output].keeper;
    if (keeper.lock() == tensor.autograd()) edge.node->outputs[edge.output].keeper = std::exchange(keeper, {});
  }
  state.requires_grad = edge.node != nullptr;
  state.edge = std::move(edge);
}

Tensor with_edge(const Tensor& tensor, Edge edge) {
  Tensor result = tensor.alias();
  if (edge.node) set_edge(result, std::move(edge));
  return result;
}

std::string grad_fn_name(const Tensor& tensor) { return is_leaf(tensor) ? "" : edge_of(tensor).node->name; }

void set_requires_grad(const Tensor& tensor, bool wanted) {
  if (wanted == requires_grad(tensor)) return;
  if (!is_leaf(tensor))
    fail(Fault::autograd, "only a leaf can stop requiring a gradient. Use detach() on the result of an operation.");
  if (wanted && !is_inexact(tensor.dtype())) {
    fail(Fault::dtype, "only a floating or complex tensor can require a gradient, and this one is ", tensor.dtype(),
         ".");
  }
  AutogradState& state = state_of(tensor);
  state.requires_grad = wanted;
  // Existing views follow, unless their place in the tensor is ambiguous.
  if (!tensor.layout().may_overlap()) ++state.generation;
  if (!wanted) return;
  state.base = {};
  attach_leaf_node(tensor);
}

void set_data(const Tensor& tensor, const Tensor& data) {
  const bool same_kind =
      data.shape() == tensor.shape() && data.dtype() == tensor.dtype() && data.device() == tensor.device();
  if (requires_grad(tensor) && !same_kind && !(is_leaf(tensor) && is_inexact(data.dtype()))) {
    fail(Fault::autograd, "the ", tensor.dtype(), " tensor of shape ", tensor.shape(),
         " requires a gradient, so its data cannot become ", data.dtype(), " of shape ", data.shape(), " on ",
         data.device(), ".");
  }
  tensor.adopt_data(data);
  if (!same_kind) ++form_changes;
  if (!tensor.autograd()) return;
  tensor.autograd()->base = {};
  if (same_kind) return;
  tensor.autograd()->grad = {};
  if (requires_grad(tensor)) attach_leaf_node(tensor);
}

void retain_grad(const Tensor& tensor) {
  const Edge edge = edge_of(tensor);
  if (!edge.node) fail(Fault::autograd, "the tensor does not require a gradient.");
  edge.node->outputs[edge.output].keeper = tensor.autograd();
}

bool keeps_grad(const Tensor& tensor) {
  const Edge edge = edge_of(tensor);
  return edge.node && edge.node->outputs[edge.output].keeper.lock() == tensor.autograd();
}

}  // namespace qt::autograd
