#include "autograd/engine.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "autograd/graph.h"
#include "autograd/primitives.h"
#include "cpu/map/copy.h"
#include "runtime/threads.h"

namespace qt::autograd {
namespace {

void accumulate(AutogradState& state, const Tensor& grad) {
  const ScopedValue<Device> placing(context().device, grad.device());
  if (!state.grad.defined()) {
    state.grad = clone(grad);
  } else if (state.grad.shape() != grad.shape()) {
    fail(Fault::shape, "a tensor of shape ", grad.shape(), " has a `grad` of shape ", state.grad.shape(),
         ". Set it to NULL first.");
  } else if (context().records_gradients || requires_grad(state.grad) || state.grad.layout().may_overlap()) {
    state.grad = plus(state.grad, grad);
  } else {
    add_into(state.grad, grad);
  }
}

// Kernels trust a gradient's shape and dtype, and a hook can change both in place, even those of another's gradient.
void require_fit(const Tensor& grad, const Node::Output& output) {
  if (grad.shape() != output.shape)
    fail(Fault::shape, "a hook changed the shape of a gradient from ", output.shape, " to ", grad.shape(), ".");
  if (grad.dtype() != output.dtype)
    fail(Fault::dtype, "a hook changed the dtype of a gradient from ", output.dtype, " to ", grad.dtype(), ".");
}

class Engine {
 public:
  // With no targets, gradients go to every tensor that keeps one.
  Engine(const Pass& pass, const Tensors& targets)
      : pass_(pass), results_(targets.size()), to_keepers_(targets.empty()) {
    for (int64_t i = 0; i < length(pass.outputs); ++i) {
      const Edge edge = edge_of(pass.outputs[i]);
      if (!edge.node) {
        fail(Fault::autograd, length(pass.outputs) == 1 ? "the tensor" : text("output ", i + 1),
             " does not require a gradient: it comes from no tensor with requires_grad = TRUE.");
      }
      discover(edge.node);
    }
    for (size_t next = 0; next < order_.size(); ++next) {
      for (const Edge& edge : order_[next]->inputs) discover(edge.node);
    }
    std::stable_sort(order_.begin(), order_.end(),
                     [](const auto& a, const auto& b) { return a->sequence < b->sequence; });
    mark_needed(targets);
  }

  Tensors run() {
    const ScopedValue<bool> recording(context().records_gradients, pass_.create_graph);
    for (size_t i = 0; i < pass_.outputs.size(); ++i) deliver(edge_of(pass_.outputs[i]), seed(i));
    for (; !order_.empty(); order_.pop_back()) {
      check_interrupt();
      visit(*order_.back());
    }
    return std::move(results_);
  }

 private:
  struct Task {
    Tensors grads;
    std::vector<bool> owned;  // Whether each is contiguous, and memory that nothing else can see.
    std::vector<std::pair<int64_t, size_t>> captures;  // An output, and the result that it gives.
    bool leads_on = false;                             // To a node whose gradient is wanted.

    bool needed() const { return leads_on || !captures.empty(); }
  };

  void discover(const std::shared_ptr<Node>& node) {
    if (node && tasks_.try_emplace(node.get()).second) order_.push_back(node);
  }

  bool is_needed(const Edge& edge) { return edge.node && tasks_[edge.node.get()].needed(); }

  void mark_needed(const Tensors& targets) {
    for (size_t i = 0; i < targets.size(); ++i) {
      const Edge edge = edge_of(targets[i]);
      if (!edge.node)
        fail(Fault::autograd, "input ", length(results_) == 1 ? "" : text(i + 1, " "), "does not require a gradient.");
      tasks_[edge.node.get()].captures.emplace_back(edge.output, i);
    }
    for (const std::shared_ptr<Node>& node : order_) {
      tasks_[node.get()].leads_on = to_keepers_ || std::any_of(node->inputs.begin(), node->inputs.end(),
                                                               [&](const Edge& e) { return is_needed(e); });
    }
  }

  Tensor seed(size_t i) const {
    const Tensor& output = pass_.outputs[i];
    const Tensor& given = pass_.seeds[i];
    if (!given.defined() && output.numel() != 1) {
      fail(Fault::shape, "the output has shape ", output.shape(),
           ", so it needs a gradient of that shape. Only a single value can do without.");
    }
    if (!given.defined() && is_complex(output.dtype())) {
      fail(Fault::autograd, "the output is ", output.dtype(),
           ", and a loss must be real. Use its real part or its absolute value, or pass a gradient.");
    }
    if (given.defined() && is_complex(given.dtype()) && !is_complex(output.dtype()))
      fail(Fault::dtype, "the gradient is complex, but the output is ", output.dtype(), ".");
    if (!given.defined()) return cpu::full(output.shape(), 1, output.dtype());
    if (given.is_literal() && given.rank() == 0 && output.numel() == 1)
      return broadcast_to(cast(given, output.dtype()), output.shape());
    if (given.shape() != output.shape()) {
      fail(Fault::shape, "the gradient has shape ", given.shape(), ", but the output has shape ", output.shape(), ".");
    }
    return given;
  }

  void deliver(const Edge& edge, const Tensor& grad) {
    const Node::Output& output = edge.node->outputs[edge.output];
    const ScopedValue<Device> placing(context().device, output.device);
    const Tensor part = is_complex(output.dtype) ? grad : real(grad);
    const Tensor promoted = cast(moved(part, output.device), promote_types(part.dtype(), output.dtype));
    const Tensor fitted = cast(sum_to(promoted, output.shape), output.dtype);
    Task& task = task_of(edge);
    Tensor& total = task.grads[edge.output];
    if (task.owned[edge.output] && !context().records_gradients && output.device.is_cpu())
      return add_into(total, fitted);
    task.owned[edge.output] = total.defined();
    total = total.defined() ? plus(total, fitted) : fitted;
  }

  Task& task_of(const Edge& edge) {
    Task& task = tasks_[edge.node.get()];
    task.grads.resize(edge.node->outputs.size());
    task.owned.resize(edge.node->outputs.size());
    return task;
  }

  // The gradient that has reached an edge so far, as memory that may be changed.
  Tensor owned_total(const Edge& edge) {
    const Node::Output& output = edge.node->outputs[edge.output];
    Task& task = task_of(edge);
    Tensor& total = task.grads[edge.output];
    if (!task.owned[edge.output]) total = total.defined() ? clone(total) : cpu::full(output.shape, 0, output.dtype);
    task.owned[edge.output] = true;
    return total;
  }

  // Whether anything but its own backward step sees the gradient of a node with one output.
  bool is_watched(Node& node) {
    return !node.outputs[0].hooks.empty() || !node.outputs[0].keeper.expired() || !tasks_[&node].captures.empty();
  }

  // Where a view's gradient is added. For a view of a view, as in m[i, j], that is past the one between.
  Tensor total_under(const Node& view) {
    std::vector<const Node*> chain{&view};
    for (Node* next = view.inputs[0].node.get(); next->shortcuts.view && !is_watched(*next);
         next = next->inputs[0].node.get()) {
      chain.push_back(next);
    }
    const Tensor total = owned_total(chain.back()->inputs[0]);
    Layout layout = total.layout();
    for (; !chain.empty(); chain.pop_back()) layout = chain.back()->shortcuts.view(layout);
    return total.with_layout(std::move(layout));
  }

  // Returns false if the node needs its `backward`.
  bool take_shortcut(const Node& node, const Tensor& grad, bool owned) {
    const Shortcuts& shortcuts = node.shortcuts;
    if (context().records_gradients || !grad.defined() || !grad.device().is_cpu()) return false;
    if (shortcuts.view) {
      add_into(total_under(node), grad);
    } else if (shortcuts.add_to) {
      shortcuts.add_to(owned_total(node.inputs[0]), grad);
    } else if (shortcuts.take_from) {
      const Tensor rest = owned ? grad : clone(grad);
      const Tensor taken = shortcuts.take_from(rest);
      if (is_needed(node.inputs[0])) {
        deliver(node.inputs[0], rest);
        task_of(node.inputs[0]).owned[node.inputs[0].output] = true;
      }
      if (is_needed(node.inputs[1])) deliver(node.inputs[1], taken);
    } else {
      return false;
    }
    return true;
  }

  void visit(Node& node) {
    Task& task = tasks_[&node];
    Tensors grads = std::move(task.grads);
    if (grads.empty() || !task.needed()) return;
    const bool owned = task.owned[0] && !is_watched(node);
    const ScopedValue<Device> placing(context().device, node.outputs.front().device);
    for (size_t i = 0; i < grads.size(); ++i) {
      if (grads[i].defined()) arrive(node, i, grads[i]);
    }
    for (size_t i = 0; i < grads.size(); ++i) {
      if (grads[i].defined()) require_fit(grads[i], node.outputs[i]);
    }
    for (const auto& [output, result] : task.captures) results_[result] = grads[output];
    if (node.is_leaf() || !task.leads_on || take_shortcut(node, grads[0], owned)) return;

    std::vector<bool> wanted;
    for (const Edge& edge : node.inputs) wanted.push_back(is_needed(edge));
    const Tensors saved = node.restore_saved();
    // A copy, since code that it calls may run another pass that releases this node.
    const Backward backward = node.backward;
    const Tensors input_grads = backward(grads, saved, wanted);
    if (!pass_.retain_graph) node.release_saved();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (!wanted[i] || !input_grads[i].defined()) continue;
      const Shape& shape = node.inputs[i].node->outputs[node.inputs[i].output].shape;
      if (!broadcasts_to(shape, input_grads[i].shape())) {
        fail(Fault::shape, node.name, " gave a gradient of shape ", input_grads[i].shape(), " for an input of shape ",
             shape, ".");
      }
      deliver(node.inputs[i], input_grads[i]);
    }
  }

  void arrive(Node& node, size_t index, Tensor& grad) const {
    // A hook may add or remove hooks.
    const std::vector<std::shared_ptr<Hook>> hooks = node.outputs[index].hooks;
    // It may also change the gradient in place, and other nodes may hold the same one.
    if (!hooks.empty()) grad = clone(grad);
    for (const std::shared_ptr<Hook>& hook : hooks) {
      const std::optional<Tensor> replacement = (*hook)(grad);
      if (!replacement) {
        auto& current = node.outputs[index].hooks;
        current.erase(std::remove(current.begin(), current.end(), hook), current.end());
      } else if (replacement->defined()) {
        grad = cast(*replacement, node.outputs[index].dtype);
      }
      require_fit(grad, node.outputs[index]);
    }
    const std::shared_ptr<AutogradState> keeper = node.outputs[index].keeper.lock();
    if (!to_keepers_ || !keeper || !keeper->requires_grad) return;
    const Node::Output& now = keeper->edge.node->outputs[keeper->edge.output];
    if (now.shape != grad.shape()) {
      fail(Fault::autograd, "a leaf's shape changed from ", grad.shape(), " to ", now.shape, " after it was used.");
    }
    accumulate(*keeper, moved(cast(grad, now.dtype), now.device));
  }

  const Pass& pass_;
  std::unordered_map<Node*, Task> tasks_;
  std::vector<std::shared_ptr<Node>> order_;  // A node comes after all that it depends on.
  Tensors results_;
  bool to_keepers_;
};

}  // namespace

void backward(const Pass& pass, const Tensors& inputs) {
  const Tensors grads = Engine(pass, inputs).run();
  const ScopedValue<bool> recording(context().records_gradients, pass.create_graph);
  std::unordered_set<const AutogradState*> done;
  for (size_t i = 0; i < inputs.size(); ++i) {
    AutogradState& state = state_of(inputs[i]);
    if (grads[i].defined() && done.insert(&state).second) accumulate(state, grads[i]);
  }
}

Tensors gradients(const Pass& pass, const Tensors& inputs) {
  if (inputs.empty()) fail(Fault::argument, "`inputs` is empty.");
  return Engine(pass, inputs).run();
}

}  // namespace qt::autograd
