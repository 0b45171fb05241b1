// Compares a GPU's results and gradients with the CPU's, and times Cholesky beside the CPU and PyTorch.
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>

#include "api/call.h"
#include "api/devices.h"
#include "autograd/engine.h"
#include "cuda/library.h"
#include "ops/linalg/linalg.h"
#include "runtime/threads.h"

namespace {

using namespace qt;
using namespace qt::ops;

constexpr Device kFirstGpu{0};
using Work = std::function<Tensor(In a, In b)>;

Tensor run(std::string_view name, std::vector<Value> values) {
  const Declaration& op = *find_declaration(name);
  Arguments arguments{std::move(values), {}};
  for (size_t i = 0; i < arguments.values.size(); ++i) arguments.names.push_back(op.parameters()[i].name);
  return *call(op, arguments).get<Tensor>();
}

Tensor cholesky(In a, bool upper = false) { return run("linalg.cholesky", {a, upper}); }

Tensor noise(const Shape& shape) {
  static std::mt19937_64 bits(1);
  std::normal_distribution<double> normal;
  Tensor x = Tensor::uninitialized(shape, DType::float64);
  std::generate_n(x.write<double>(), x.numel(), [&] { return normal(bits); });
  return x;
}

Tensor dominant(const Shape& shape) {
  return symmetric_part(noise(shape)) + eye(shape.back(), {}, DType::float64) * (2 * shape.back());
}

Tensor leaf_on(In x, Device device, DType dtype) {
  Tensor leaf = sent_to(cast(x, dtype), device).alias();
  autograd::set_requires_grad(leaf, true);
  return leaf;
}

Tensors result_and_gradients(const Work& work, In a, In b, In seed) {
  const Tensor result = work(a, b);
  Tensors all = autograd::gradients({{result}, {seed}}, {a, b});
  all.push_back(result.alias());
  return all;
}

double largest(In x) { return run("amax", {flattened(abs(x)), int64_t{0}, false}).item().to<double>(); }

// The largest relative difference, in epsilons.
double disagreement(const Work& work, const Shape& shape, DType dtype) {
  const Tensors given{dominant(shape), noise(shape), noise(shape)};
  const auto on = [&](Device device) {
    return result_and_gradients(work, leaf_on(given[0], device, dtype), leaf_on(given[1], device, dtype),
                                sent_to(cast(given[2], dtype), device));
  };
  const Tensors expected = on({});
  const Tensors actual = on(kFirstGpu);
  double worst = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!expected[i].defined()) continue;
    const double error = largest(sent_to(actual[i], {}) - expected[i]) / largest(expected[i]);
    if (std::isnan(error)) return error;
    worst = std::max(worst, error);
  }
  return worst / (dtype == DType::float32 ? 0x1p-23 : 0x1p-52);
}

bool agrees() {
  const std::pair<const char*, Work> works[] = {
      {"matmul",
       [](In a, In b) {
         return run("matmul", {a, mT(b)});
       }},
      {"cholesky", [](In a, In) { return cholesky(a); }},
      {"cholesky, upper", [](In a, In) { return cholesky(a, true); }},
      {"solve_triangular",
       [](In a, In b) {
         return run("linalg.solve_triangular", {a, b, true, true, false});
       }},
      {"solve_triangular, right",
       [](In a, In b) {
         return run("linalg.solve_triangular", {a, b, false, false, false});
       }},
      {"cholesky_solve",
       [](In a, In b) {
         return run("cholesky_solve", {b, cholesky(a), false});
       }},
      {"solve",
       [](In a, In b) {
         return run("linalg.solve", {run("flip", {a, int64_t{-1}}), b, true});
       }},
      {"inv",
       [](In a, In) {
         return run("linalg.inv", {run("flip", {a, int64_t{-1}})});
       }},
  };
  constexpr double most_epsilons = 100;
  bool all = true;
  std::printf("%-24s %s\n", "difference in epsilons", "float32 and float64, at 300 x 300 and 3 x 17 x 17");
  for (const auto& [name, work] : works) {
    std::printf("%-24s", name);
    for (const Shape& shape : {Shape{300, 300}, Shape{3, 17, 17}}) {
      for (const DType dtype : {DType::float32, DType::float64}) {
        const double epsilons = disagreement(work, shape, dtype);
        std::printf(" %8.1f", epsilons);
        all = all && epsilons <= most_epsilons;
      }
    }
    std::puts("");
  }
  return all;
}

double best_seconds(int runs, const std::function<void()>& work) {
  const cuda::Gpu gpu(kFirstGpu);
  double best = HUGE_VAL;
  for (int i = 0; i < runs; ++i) {
    gpu.check(gpu.api().synchronize());
    const auto start = std::chrono::steady_clock::now();
    work();
    gpu.check(gpu.api().synchronize());
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// Of Cholesky alone, and with its gradient.
using Seconds = std::array<double, 2>;

Seconds our_seconds(In matrix, In gradient, Device device) {
  const Tensor a = leaf_on(matrix, device, DType::float64);
  const Tensor seed = sent_to(gradient, device);
  const int runs = device.is_cpu() ? 2 : 5;
  return {best_seconds(runs, [&] { cholesky(a); }), best_seconds(runs, [&] {
            autograd::gradients({{cholesky(a)}, {seed}}, {a});
          })};
}

// NaN if it cannot be run.
Seconds pytorch_seconds(int64_t n) {
  Seconds seconds{NAN, NAN};
  if (FILE* output = popen(text("\"$PYTHON\" tools/gpu/pytorch.py ", n).c_str(), "r")) {
    if (std::fscanf(output, "%lf %lf", &seconds[0], &seconds[1]) != 2) std::puts("PyTorch gave no times. Set PYTHON.");
    pclose(output);
  }
  return seconds;
}

bool is_fast(int64_t n) {
  const Tensor a = dominant({n, n});
  const Tensor seed = noise({n, n});
  const Seconds gpu = our_seconds(a, seed, kFirstGpu);
  const Seconds cpu = our_seconds(a, seed, {});
  const Seconds pytorch = pytorch_seconds(n);
  bool fast = true;
  for (size_t i = 0; i < 2; ++i) {
    std::printf("%s: %.4f s, %.1fx our CPU, %.2fx PyTorch\n",
                text("n = ", n, i == 0 ? ", Cholesky" : ", with its gradient").c_str(), gpu[i], cpu[i] / gpu[i],
                pytorch[i] / gpu[i]);
    fast = fast && cpu[i] >= 10 * gpu[i] && pytorch[i] >= 0.8 * gpu[i];
  }
  return fast;
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    std::puts(cuda::Gpu(kFirstGpu).name().c_str());
    const bool right = agrees();
    is_fast(2048);
    const bool fast = is_fast(8192);
    std::printf("Agreement to rounding: %s. At n = 8192, 10x our CPU and 0.8x PyTorch: %s.\n", right ? "yes" : "NO",
                fast ? "yes" : "NO");
    return right && fast ? 0 : 1;
  } catch (const Error& error) {
    std::printf("The GPU check failed: %s\n", error.what());
    return 1;
  }
}
