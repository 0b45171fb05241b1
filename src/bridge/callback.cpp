#include "bridge/callback.h"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>

#include "autograd/graph.h"
#include "bridge/handle.h"
#include "bridge/values.h"

namespace qt::bridge {
namespace {

using autograd::Node;

class HeldFunction;
std::unordered_set<HeldFunction*> functions;
int operations = 0;
bool loose = false;
bool awaiting_collection = false;

class HeldFunction : public ops::Callback {
 public:
  explicit HeldFunction(SEXP function) : held_(function) { functions.insert(this); }
  ~HeldFunction() override { functions.erase(this); }
  HeldFunction(const HeldFunction&) = delete;
  HeldFunction& operator=(const HeldFunction&) = delete;

  ops::Value call(const std::vector<ops::Value>& arguments) const override {
    if (held_.isNULL()) fail(Fault::autograd, "the R function of a hook or a custom gradient has been freed.");
    const Protected list(to_r(ops::List{arguments, {}}));
    return from_r_copying(Protected(call_r("do.call", {held_, list})));
  }

  // Returns a box that keeps the function alive for as long as something keeps the box.
  SEXP loosen() {
    const Protected box(R_MakeExternalPtr(nullptr, R_NilValue, held_));
    held_ = R_MakeWeakRef(box, R_NilValue, R_NilValue, FALSE);
    return box;
  }

  void tighten() {
    if (TYPEOF(held_) != WEAKREFSXP) return;
    SEXP box = R_WeakRefKey(held_);
    held_ = box == R_NilValue ? R_NilValue : R_ExternalPtrProtected(box);
  }

 private:
  Rcpp::RObject held_;  // The function, or a weak reference to its box.
};

// An R structure with the shape of the graph, cut down to the paths that lead to a function.
class Mirror {
 public:
  // Its parts hang from `kept`, a cell that the caller protects.
  explicit Mirror(SEXP kept) : kept_(kept) {
    for (HeldFunction* function : functions) boxes_[static_cast<ops::Callback*>(function)] = keep(function->loosen());
  }

  SEXP of(const Tensor& tensor) {
    SEXP all = R_NilValue;
    std::vector<const AutogradState*> states = {tensor.autograd().get()};
    if (states[0] == nullptr) return all;
    std::unordered_set<const AutogradState*> seen = {nullptr, states[0]};
    for (size_t i = 0; i < states.size(); ++i) {
      all = joined(all, of(states[i]->edge.node.get()));
      for (const Tensor* linked : {&states[i]->grad, &states[i]->base}) {
        const AutogradState* state = linked->defined() ? linked->autograd().get() : nullptr;
        if (seen.insert(state).second) states.push_back(state);
      }
    }
    return all;
  }

 private:
  SEXP keep(SEXP object) {
    SETCDR(kept_, Rf_cons(object, CDR(kept_)));
    return object;
  }

  SEXP joined(SEXP a, SEXP b) { return a == R_NilValue || a == b ? b : b == R_NilValue ? a : keep(Rf_cons(a, b)); }

  // Without recursion, as graphs can be very deep.
  SEXP of(const Node* root) {
    for (std::vector<const Node*> pending = {root}; !pending.empty();) {
      const Node* node = pending.back();
      if (nodes_.count(node) != 0) {
        pending.pop_back();
        continue;
      }
      std::vector<const Node*> next;
      for (const autograd::Edge& edge : node->inputs) next.push_back(edge.node.get());
      for (const autograd::SavedTensor& saved : node->saved) next.push_back(saved.edge().node.get());
      std::copy_if(next.begin(), next.end(), std::back_inserter(pending),
                   [&](const Node* each) { return nodes_.count(each) == 0; });
      if (pending.back() != node) continue;
      SEXP all = R_NilValue;
      for (const Node* each : next) all = joined(all, nodes_[each]);
      for (const std::weak_ptr<void>& function : node->host_functions) {
        const auto box = boxes_.find(function.lock().get());
        if (box != boxes_.end()) all = joined(all, box->second);
      }
      nodes_[node] = all;
    }
    return nodes_[root];
  }

  SEXP kept_;
  std::unordered_map<const void*, SEXP> boxes_;
  std::unordered_map<const Node*, SEXP> nodes_{{nullptr, R_NilValue}};
};

void tighten_functions() {
  loose = false;
  for (HeldFunction* function : functions) function->tighten();
  make_handles_keep([](const Tensor&) { return R_NilValue; });
}

// The finalizer of an object that nothing holds runs after the next collection.
void await_collection() {
  if (awaiting_collection || functions.empty()) return;
  awaiting_collection = true;
  R_RegisterCFinalizerEx(
      Protected(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue)),
      [](SEXP) {
        awaiting_collection = false;
        loosen_functions();
      },
      FALSE);
}

}  // namespace

std::shared_ptr<ops::Callback> hold_function(SEXP function) {
  auto held = std::make_shared<HeldFunction>(function);
  await_collection();
  return held;
}

int64_t held_functions() { return length(functions); }

void loosen_functions() {
  if (loose || operations > 0 || functions.empty()) return;
  loose = true;
  const Protected kept(Rf_cons(R_NilValue, R_NilValue));
  try {
    Mirror mirror(kept);
    make_handles_keep([&](const Tensor& tensor) { return mirror.of(tensor); });
  } catch (const std::bad_alloc&) {
    // A finalizer cannot throw, and a part of the mirror would lose functions that are in use.
    tighten_functions();
  }
}

Operation::Operation() {
  if (loose) tighten_functions();
  await_collection();
  ++operations;
}

// The operation's result may be unprotected by now, so this must not allocate.
Operation::~Operation() { --operations; }

}  // namespace qt::bridge
