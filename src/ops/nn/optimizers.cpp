// Optimizer steps, each in one pass over a parameter. A 16-bit parameter has float32 state, and is rounded once.
#include <array>

#include "api/op.h"
#include "autograd/views.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "cpu/simd/element_kernels.h"
#include "number/math.h"
#include "ops/ops.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

using State = std::optional<Tensor>;

// Calls step(count, values, gradient, state) on runs of elements. State that is absent is null. As in PyTorch,
// the two parts of a complex element are stepped as two real elements.
template <class F>
void update(const Tensor& parameter, const std::array<State, 3>& states, const F& step) {
  const DType dtype = compute_dtype(parameter.dtype());
  const Tensor& grad = autograd::state_of(parameter).grad;
  if (!grad.defined()) fail(Fault::autograd, "the parameter has no gradient.");
  require_inexact(parameter.dtype());
  if (grad.shape() != parameter.shape())
    fail(Fault::shape, "a parameter of shape ", parameter.shape(), " has a gradient of shape ", grad.shape(), ".");
  autograd::check_writable(parameter.alias(), false);
  for (const State& state : states) {
    if (!state) continue;
    if (state->shape() != parameter.shape())
      fail(Fault::shape, "a parameter of shape ", parameter.shape(), " has optimizer state of shape ", state->shape(),
           ".");
    // The parameter may have changed its dtype since the last step.
    if (state->dtype() != dtype || !state->is_contiguous()) state->adopt_data(backend::copied(*state, dtype));
  }
  const Tensor values = cpu::packed(parameter, dtype);
  const Tensor gradient = cpu::packed(grad, dtype);
  visit_floating(real_dtype(dtype), [&](auto zero) {
    using T = decltype(zero);
    T* first = values.write<T>();
    const T* slopes = gradient.read<T>();
    std::array<T*, 3> kept{};
    for (size_t i = 0; i < states.size(); ++i) kept[i] = states[i] ? states[i]->write<T>() : nullptr;
    parallel_for(values.numel() * (is_complex(dtype) ? 2 : 1), grain_for(std::is_same_v<T, Quad> ? 256 : 2),
                 [&](int64_t begin, int64_t end) {
                   std::array<T*, 3> own = kept;
                   for (T*& state : own) state = state == nullptr ? nullptr : state + begin;
                   step(end - begin, first + begin, slopes + begin, own);
                 });
  });
  if (!values.is(parameter)) backend::copy(parameter, values);
}

// The gradient with its sign and weight decay.
template <class T>
struct Slope {
  Slope(const Scalar& weight_decay, bool maximize) : decay(weight_decay.to<T>()), negated(maximize) {}
  T operator()(T grad, T value) const {
    if (negated) grad = -grad;
    return decay == 0 ? grad : grad + decay * value;
  }
  T decay;
  bool negated;
};

void sgd_step(const Tensor& parameter, const State& velocity, bool first, const Scalar& lr, const Scalar& momentum,
              const Scalar& dampening, const Scalar& weight_decay, bool nesterov, bool maximize) {
  update(parameter, {velocity}, [&](int64_t count, auto* values, const auto* grads, const auto& state) {
    using T = std::decay_t<decltype(*values)>;
    const Slope<T> slope(weight_decay, maximize);
    const T rate = lr.to<T>();
    const T kept = momentum.to<T>();
    const T fresh = convert<T>(first ? 1 : 1 - dampening.value());
    for (int64_t i = 0; i < count; ++i) {
      T step = slope(grads[i], values[i]);
      if (state[0] != nullptr) {
        state[0][i] = kept * state[0][i] + fresh * step;
        step = nesterov ? step + kept * state[0][i] : state[0][i];
      }
      values[i] -= rate * step;
    }
  });
}

void adam_step(const Tensor& parameter, const Tensor& average, const Tensor& square, const State& largest, int64_t step,
               const Scalar& lr, const Scalar& beta1, const Scalar& beta2, const Scalar& eps,
               const Scalar& weight_decay, bool decoupled, bool maximize) {
  const Quad rate = lr.value() / (1 - math::pow(beta1.value(), step));
  const Quad correction = 1 / math::sqrt(1 - math::pow(beta2.value(), step));
  const Quad shrink = decoupled ? 1 - lr.value() * weight_decay.value() : 1;
  update(parameter, {average, square, largest}, [&](int64_t count, auto* values, const auto* grads, const auto& state) {
    using T = std::decay_t<decltype(*values)>;
    const cpu::AdamStep<T> adam{convert<T>(Quad(maximize ? -1 : 1)),
                                decoupled ? T{} : weight_decay.to<T>(),
                                convert<T>(shrink),
                                convert<T>(1 - beta1.value()),
                                beta2.to<T>(),
                                convert<T>(1 - beta2.value()),
                                convert<T>(correction),
                                eps.to<T>(),
                                convert<T>(rate)};
    int64_t done = 0;
    if constexpr (!std::is_same_v<T, Quad>) {
      if (state[2] == nullptr) done = cpu::float_kernels<T>().adam(count, adam, values, grads, state[0], state[1]);
    }
    for (int64_t i = done; i < count; ++i) {
      const T grad = adam.decay == 0 ? grads[i] * adam.sign : grads[i] * adam.sign + values[i] * adam.decay;
      state[0][i] += (grad - state[0][i]) * adam.fresh_average;
      T spread = state[1][i] = state[1][i] * adam.kept_square + grad * grad * adam.fresh_square;
      if (state[2] != nullptr) spread = state[2][i] = std::max(spread, state[2][i]);
      values[i] = values[i] * adam.shrink - state[0][i] * adam.rate / (math::sqrt(spread) * adam.correction + adam.eps);
    }
  });
}

void rmsprop_step(const Tensor& parameter, const Tensor& square, const State& velocity, const State& average,
                  const Scalar& lr, const Scalar& alpha, const Scalar& eps, const Scalar& weight_decay,
                  const Scalar& momentum, bool maximize) {
  update(parameter, {square, velocity, average},
         [&](int64_t count, auto* values, const auto* grads, const auto& state) {
           using T = std::decay_t<decltype(*values)>;
           const Slope<T> slope(weight_decay, maximize);
           const T rate = lr.to<T>();
           const T kept = alpha.to<T>();
           const T fresh = convert<T>(1 - alpha.value());
           const T floor = eps.to<T>();
           const T inertia = momentum.to<T>();
           for (int64_t i = 0; i < count; ++i) {
             const T grad = slope(grads[i], values[i]);
             T spread = state[0][i] = kept * state[0][i] + fresh * grad * grad;
             if (state[2] != nullptr) {
               state[2][i] += fresh * (grad - state[2][i]);
               spread = std::max(spread - state[2][i] * state[2][i], T{});
             }
             T step = grad / (math::sqrt(spread) + floor);
             if (state[1] != nullptr) step = state[1][i] = inertia * state[1][i] + step;
             values[i] -= rate * step;
           }
         });
}

void adagrad_step(const Tensor& parameter, const Tensor& sum, int64_t step, const Scalar& lr, const Scalar& lr_decay,
                  const Scalar& eps, const Scalar& weight_decay, bool maximize) {
  const Quad decayed = lr.value() / (1 + Quad(step - 1) * lr_decay.value());
  update(parameter, {sum}, [&](int64_t count, auto* values, const auto* grads, const auto& state) {
    using T = std::decay_t<decltype(*values)>;
    const Slope<T> slope(weight_decay, maximize);
    const T rate = convert<T>(decayed);
    const T floor = eps.to<T>();
    for (int64_t i = 0; i < count; ++i) {
      const T grad = slope(grads[i], values[i]);
      state[0][i] += grad * grad;
      values[i] -= rate * (grad / (math::sqrt(state[0][i]) + floor));
    }
  });
}

// Unlike x$grad, these make no R handle, which would keep an old gradient's memory until R collects it.
void clear_grads(const Tensors& parameters, bool set_to_none) {
  for (const Tensor& parameter : parameters) {
    Tensor& grad = autograd::state_of(parameter).grad;
    if (set_to_none || !grad.defined()) {
      grad = {};
    } else {
      grad = grad.alias();
      assign(grad, 0);
    }
  }
}

const Family kOptimizers{
    {"sgd_step(parameter, velocity, first, lr, momentum, dampening, weight_decay, nesterov, maximize)", sgd_step,
     kInternal | kComplex},
    {"adam_step(parameter, average, square, largest, step, lr, beta1, beta2, eps, weight_decay, decoupled, maximize)",
     adam_step, kInternal | kComplex},
    {"rmsprop_step(parameter, square, velocity, average, lr, alpha, eps, weight_decay, momentum, maximize)",
     rmsprop_step, kInternal | kComplex},
    {"adagrad_step(parameter, sum, step, lr, lr_decay, eps, weight_decay, maximize)", adagrad_step,
     kInternal | kComplex},
    {"clear_grads(parameters, set_to_none)", clear_grads, kInternal | kComplex},
    {"version(x)", +[](const Tensor& x) { return static_cast<int64_t>(x.version()); },
     kInternal | kReadsNoValues | kComplex},
    {"has_grad(x)", +[](In parameter) { return autograd::state_of(parameter).grad.defined(); }, kInternal | kComplex},
};

}  // namespace
}  // namespace qt::ops
