// Lays a convolution out so that each tap of its kernel is a constant shift along one flat row.
//
// The output's positions, through all the samples, lie in row order on a grid that has room for the padding. The input
// lies on the same grid as one plane for each phase of the stride. A dim may instead be unfolded: each tap along it
// then has a plane of its own, and the grid needs no room. With all dims unfolded, the planes are the usual patches.
#pragma once

#include <vector>

#include "cpu/nn/convolution.h"
#include "cpu/simd/convolution_kernels.h"

namespace qt::cpu {

struct ConvolutionGrid {
  // Along each dim, place g of the grid holds element g * stride + origin of a tensor, or zero if there is none.
  struct Plane {
    const Shape* shape;
    Shape stride;
    Shape origin;
  };
  struct Tap {
    int64_t plane;
    int64_t shift;
  };

  ConvolutionGrid(const Convolution& convolution, bool unfolds_all);

  // The elements of a plane's first channel that lie from position `begin` to `end`, staged from 0.
  void find_runs(const Plane& plane, int64_t begin, int64_t end, std::vector<StagedRun>& runs) const;

  Shape sizes;
  int64_t positions;
  Plane output;
  std::vector<Plane> inputs;
  std::vector<Tap> taps;  // In the order of the weight.
  int64_t largest_shift = 0;
  int64_t block = 1;            // Positions in different blocks of this size never hold the same element.
  bool holds_each_once = true;  // Of the input's elements.
};

}  // namespace qt::cpu
