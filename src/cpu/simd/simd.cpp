#include "cpu/simd/simd.h"

#include <atomic>
#include <cstdlib>

#include "runtime/error.h"

namespace qt::cpu {
namespace {

std::atomic<const SimdKernels*> chosen{nullptr};

std::vector<const SimdKernels*> supported() {
  std::vector<const SimdKernels*> levels = {&plain_kernels()};
#ifdef QT_X86_LEVELS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return levels;
  levels.push_back(&avx2_kernels());
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
    return levels;
  levels.push_back(&avx512_kernels());
#endif
#ifdef QT_AVX512_EXTENSIONS
  if (!__builtin_cpu_supports("avx512vnni")) return levels;
  levels.push_back(&avx512_vnni_kernels());
  if (__builtin_cpu_supports("avx512bf16")) levels.push_back(&avx512_bf16_kernels());
#endif
  return levels;
}

}  // namespace

const SimdKernels& simd() {
  if (chosen == nullptr) {
    const char* forced = std::getenv("QUADTORCH_CPU");
    set_cpu_level(forced != nullptr && *forced != '\0' ? forced : supported().back()->level);
  }
  return *chosen;
}

const ProductKernels& product_kernels() { return simd().products; }
const ElementKernels& element_kernels() { return simd().elements; }
const ActivationKernels& activation_kernels() { return simd().activations; }
const QuadProductKernels& quad_product_kernels() { return simd().quad_product; }
const ConvolutionKernels& convolution_kernels() { return simd().convolution; }
const NormalizationKernels& normalization_kernels() { return simd().normalization; }
const FourierKernels& fourier_kernels() { return simd().fourier; }

std::vector<std::string> cpu_levels() {
  std::vector<std::string> names;
  for (const SimdKernels* kernels : supported()) names.emplace_back(kernels->level);
  return names;
}

void set_cpu_level(std::string_view level) {
  std::string known;
  for (const SimdKernels* kernels : supported()) {
    if (kernels->level == level) {
      chosen = kernels;
      return;
    }
    known += text(known.empty() ? "" : ", ", kernels->level);
  }
  fail(Fault::unsupported, "QUADTORCH_CPU is \"", level, "\", but the levels of this CPU are: ", known, ".");
}

}  // namespace qt::cpu
