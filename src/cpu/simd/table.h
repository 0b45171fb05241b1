// All of one level's loops.
#pragma once

#include "cpu/simd/activations.h"
#include "cpu/simd/convolution.h"
#include "cpu/simd/fourier.h"
#include "cpu/simd/math.h"
#include "cpu/simd/normalization.h"
#include "cpu/simd/products.h"
#include "cpu/simd/quad_functions.h"
#include "cpu/simd/residue_gemm.h"
#include "cpu/simd/residues.h"
#include "cpu/simd/window.h"

namespace qt::cpu {
namespace {

constexpr ElementKernels element_table() {
  ElementKernels table{};
  table.floats = FloatLoops<float>::table();
  table.doubles = FloatLoops<double>::table();
  table.float16 = half_table<to_float16, from_float16>();
  table.bfloat16 = half_table<to_bfloat16, from_bfloat16>();
  table.quads = quad_table();
  table.sums = sum_table();
  return table;
}

constexpr QuadProductKernels quad_product_table() {
  QuadProductKernels table{};
  table.window_dot = window_dot;
  table.subtract = subtract_terms;
  table.unpack = unpack_lanes;
  table.pack = pack_lanes;
  table.residues = residue_table();
  table.residue_gemm = residue_gemm_table<Level::ResidueStep>();
  return table;
}

inline constexpr SimdKernels kTable{Level::kName,
                                    product_table(),
                                    element_table(),
                                    {ActivationLoops<float>::table(), ActivationLoops<double>::table()},
                                    quad_product_table(),
                                    {VectorFourier<float>::table(), VectorFourier<double>::table()},
                                    {ConvolutionLoops<float>::table(), ConvolutionLoops<double>::table()},
                                    {NormalizationLoops<float>::table(), NormalizationLoops<double>::table()}};

}  // namespace
}  // namespace qt::cpu
