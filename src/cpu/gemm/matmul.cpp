#include "cpu/gemm/matmul.h"

#include "cpu/batch.h"
#include "cpu/gemm/bfloat16_product.h"
#include "cpu/gemm/gemm.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"

namespace qt::cpu {

Tensor matmul(const Tensor& a, const Tensor& b, ProductRoute route) {
  const DType computed = compute_dtype(a.dtype());
  const Shape batch = broadcast_shapes(batch_shape(a), batch_shape(b));
  const Shape shape = concatenated(batch, {a.size(-2), b.size(-1)});
  const Tensor result = Tensor::uninitialized(shape, computed);
  if (result.numel() == 0 || (a.dtype() == DType::bfloat16 && multiply_bfloat16(result, a, b)))
    return converted(result, a.dtype());
  const auto multiply_as = [&](auto zero) {
    using T = Wrapping<decltype(zero)>;
    for_each_product<T>(result, converted(a, computed), converted(b, computed),
                        [&](Matrix<T> c, ConstMatrix<T> left, ConstMatrix<T> right) {
                          if constexpr (kHasQuadParts<T>) {
                            quad_product(c, left, right, route);
                          } else {
                            gemm<T>(c, left, right);
                          }
                        });
  };
  is_complex(computed) ? visit_complex(computed, multiply_as) : visit_computed(computed, multiply_as);
  return converted(result, a.dtype());
}

}  // namespace qt::cpu
