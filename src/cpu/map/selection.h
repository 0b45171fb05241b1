// Reading and writing elements that index tensors pick. Every kind of indexing comes down to this.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace qt::cpu {

// Says, for each element of a result, which element of a source it stands for.
struct Selection {
  // The position along one dim of the source: from `positions`, which is int64, in range, never
  // changed, and broadcasts to the result; or else the position along a dim of the result.
  struct Axis {
    Tensor positions;
    int64_t result_dim = 0;
  };

  Shape shape;
  std::vector<Axis> axes;
};

Tensor gather(const Tensor& source, const Selection& selection);
// The values have the target's dtype and broadcast to the selection. Where positions repeat, the
// last value stays, or they all add.
void scatter(const Tensor& target, const Selection& selection, const Tensor& values, bool accumulate);

// The positions of the elements that are not zero, in row order: one row of int64 for each dim.
Tensor nonzero(const Tensor& input);

}  // namespace qt::cpu
