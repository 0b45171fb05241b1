// The graph of recorded operations. It is built and walked on the main thread only.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tensor/context.h"
#include "tensor/tensor.h"

namespace qt::autograd {

class Node;

// Where a tensor's gradient goes: to one output of a node.
struct Edge {
  std::shared_ptr<Node> node;
  int64_t output = 0;
};

}  // namespace qt::autograd

namespace qt {

struct AutogradState {
  autograd::Edge edge;
  bool requires_grad = false;
  Tensor grad;
  // Counts the times that this tensor was given a new history.
  uint64_t generation = 0;

  // A view's history follows its base, which is never itself a view.
  Tensor base;
  uint64_t base_generation = 0;
  bool made_without_grad = false;
  // A `grad` can have a `grad`, without end, so freeing must not recurse.
  AutogradState* next_to_delete = nullptr;
};

}  // namespace qt

namespace qt::autograd {

// A tensor as it was when an operation used it.
class SavedTensor {
 public:
  // `own_output` says which result of the saving node it is, if any: an edge there would be a cycle.
  explicit SavedTensor(const Tensor& tensor, int64_t own_output = -1);
  Tensor restore(Node& owner) const;
  const Edge& edge() const { return edge_; }

 private:
  Tensor data_;
  uint64_t version_ = 0;
  Edge edge_;
  int64_t own_output_;
};

// Sees a gradient, and returns its replacement, or an undefined tensor to keep it. A hook that has
// been removed returns nothing, and is dropped.
using Hook = std::function<std::optional<Tensor>(const Tensor&)>;

// The gradients of a node's inputs, from those of its outputs and from its saved tensors. An
// undefined tensor stands for zero. Results may still have the shape and dtype that broadcasting
// and promotion gave them.
using Backward = std::function<Tensors(const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted)>;

// A node that reads or overwrites a small part of a large tensor has one of these beside its `backward`. They let the
// engine work in memory of its own, so that a loop over the parts takes linear time. They record no history.
struct Shortcuts {
  // For a view: where its elements lie, in any layout of its input's shape.
  std::function<Layout(const Layout&)> view;
  // For another read: adds the result's gradient into the input's, which is contiguous.
  std::function<void(const Tensor& total, const Tensor& grad)> add_to;
  // For a write, whose inputs are the old tensor and the new values: returns the gradient of the values, and zeroes
  // their places in that of the result, which is contiguous.
  std::function<Tensor(const Tensor& grad)> take_from;
};

class Node : public std::enable_shared_from_this<Node> {
 public:
  struct Output {
    Shape shape;
    DType dtype;
    Device device;
    std::weak_ptr<AutogradState> keeper;  // The tensor whose `grad` collects this gradient.
    std::vector<std::shared_ptr<Hook>> hooks;
  };

  // However long a chain of nodes is, freeing it does not recurse.
  static std::shared_ptr<Node> make(std::string name, std::vector<Edge> inputs, Backward backward);

  bool is_leaf() const { return inputs.empty(); }
  Edge add_output(const Tensor& tensor);
  Tensors restore_saved();
  void release_saved();

  std::string name;
  std::vector<Edge> inputs;
  std::vector<Output> outputs;
  std::vector<SavedTensor> saved;
  Backward backward;
  Shortcuts shortcuts;
  // The host's functions that `backward` and the hooks hold, so that its collector can find them.
  std::vector<std::weak_ptr<void>> host_functions;
  // Larger than that of any node it depends on.
  uint64_t sequence = 0;
  Node* next_to_delete = nullptr;

 private:
  bool released_ = false;
};

AutogradState& state_of(const Tensor& tensor);
bool requires_grad(const Tensor& tensor);
bool is_leaf(const Tensor& tensor);
// Has no node if the tensor needs no gradient.
Edge edge_of(const Tensor& tensor);
void set_edge(const Tensor& tensor, Edge edge);
// An alias of the tensor with this history.
Tensor with_edge(const Tensor& tensor, Edge edge);
// Empty for a leaf.
std::string grad_fn_name(const Tensor& tensor);

void set_requires_grad(const Tensor& tensor, bool wanted);
// Points a tensor at other elements, and leaves its history alone.
void set_data(const Tensor& tensor, const Tensor& data);
void retain_grad(const Tensor& tensor);
// Whether backward() fills in the tensor's `grad`.
bool keeps_grad(const Tensor& tensor);

}  // namespace qt::autograd
