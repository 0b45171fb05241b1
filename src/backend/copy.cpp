#include "backend/copy.h"

#include "cpu/map/copy.h"
#include "cuda/matrices.h"

namespace qt::backend {

void copy(const Tensor& target, const Tensor& source) {
  const Tensor apart = source.shares_storage(target) ? copied(source, source.dtype()) : source;
  if (!cuda::copy(target, apart)) cpu::copy(target, apart);
}

Tensor copied(const Tensor& source, DType dtype) {
  Tensor result = Tensor::uninitialized(source.shape(), dtype);
  copy(result, source);
  return result;
}

Tensor triangle(const Tensor& source, bool lower, int64_t offset) {
  const Tensor on_gpu = cuda::triangle(source, lower, offset);
  return on_gpu.defined() ? on_gpu : cpu::triangle(source, lower, offset);
}

}  // namespace qt::backend
