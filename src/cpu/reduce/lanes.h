// For kernels that work along one dim: each lane is a contiguous run.
#pragma once

#include "cpu/map/copy.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// The tensor with a wrapped dim swapped to the end. A 0-d tensor is one lane of one element.
inline Tensor as_lanes(const Tensor& input, int64_t dim, DType dtype) {
  const Layout& layout = input.layout();
  return packed(input.with_layout(input.rank() == 0 ? layout.unsqueezed(0) : layout.transposed(dim, input.rank() - 1)),
                dtype);
}

// Undoes that, for a result of the input's rank.
inline Tensor from_lanes(const Tensor& lanes, int64_t dim, int64_t rank, DType dtype) {
  return packed(lanes.with_layout(rank == 0 ? Layout{} : lanes.layout().transposed(dim, rank - 1)), dtype);
}

inline int64_t lane_count(const Tensor& lanes) { return lanes.numel() == 0 ? 0 : lanes.numel() / lanes.size(-1); }

}  // namespace qt::cpu
