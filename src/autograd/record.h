// How an op states its gradient, in ordinary ops:
//
//   return Record("MulBackward0", product)
//       .wrt(a, [](In grad, In b) { return grad * b; }, b)
//       .wrt(b, [](In grad, In a) { return grad * a; }, a);
//
// The tensors after a rule are saved, checked for in-place changes, and passed to it. A rule must
// not capture tensors that users can reach.
//
// The gradient for a complex z = x + iy is dL/dx + i dL/dy, as in PyTorch. So the rule of a holomorphic function is
// `grad * conj(derivative)`. Of a complex gradient for a real input, the engine keeps the real part.
#pragma once

#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "autograd/graph.h"

namespace qt::autograd {

using In = const Tensor&;

class Record {
 public:
  // The result is a new Tensor, though it may share storage.
  Record(std::string_view name, Tensor result);
  ~Record();
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;

  // Saved tensors other than masks reach the rule in the result's precision. Real ones stay real, and complex ones
  // complex.
  template <class Rule, class... Saved>
  Record& wrt(const Tensor& input, const Rule& rule, const Saved&... saved) {
    // Most rules capture nothing. As plain functions they share their code here, which takes far less compiling.
    using Plain = Tensor (*)(In, std::conditional_t<true, In, Saved>...);
    if constexpr (std::is_convertible_v<Rule, Plain>) {
      return wrt_plain(input, static_cast<Plain>(rule), {&static_cast<In>(saved)...});
    } else {
      if (is_wanted(input))
        add(input, unpacking(rule, std::index_sequence_for<Saved...>{}), {&static_cast<In>(saved)...});
      return *this;
    }
  }
  // For an input whose gradient is the result's, and for one whose gradient is zero.
  Record& passes_to(const Tensor& input);
  Record& constant_in(const Tensor& input);

  operator Tensor();

 private:
  using Rule = std::function<Tensor(const Tensor& grad, const Tensor* saved)>;
  struct Step {
    Rule rule;
    size_t first_saved;
  };

  template <class F, size_t... I>
  static Rule unpacking(const F& rule, std::index_sequence<I...> /*arity*/) {
    return
        [rule](const Tensor& grad, [[maybe_unused]] const Tensor* saved) -> Tensor { return rule(grad, saved[I]...); };
  }
  using SavedList = std::initializer_list<const Tensor*>;
  Record& wrt_plain(In input, Tensor (*rule)(In), SavedList saved);
  Record& wrt_plain(In input, Tensor (*rule)(In, In), SavedList saved);
  Record& wrt_plain(In input, Tensor (*rule)(In, In, In), SavedList saved);
  Record& wrt_plain(In input, Tensor (*rule)(In, In, In, In), SavedList saved);
  template <size_t Count, class F>
  Record& add_if_wanted(In input, F rule, SavedList saved);
  bool is_wanted(In input) const { return active_ && requires_grad(input); }
  void add(In input, Rule rule, SavedList saved);

  std::string_view name_;
  Tensor result_;
  bool active_;
  std::vector<Edge> inputs_;
  std::vector<Step> steps_;
  std::vector<SavedTensor> saved_;
};

// For ops with several results, or whose gradients share work. Returns the node, if one is made.
std::shared_ptr<Node> record_jointly(std::string_view name, const Tensors& results, const Tensors& inputs,
                                     const Tensors& saved, Backward backward);

// Whether an op on these inputs would be recorded.
bool is_recorded(const Tensors& inputs);

// Gives the last step of a composite op the name that PyTorch prints for the whole.
Tensor named(std::string_view name, Tensor result);

}  // namespace qt::autograd
