// All of one level's loops.
#pragma once

#include "cpu/simd/math.h"
#include "cpu/simd/products.h"
#include "cpu/simd/quad.h"
#include "cpu/simd/residue_gemm.h"
#include "cpu/simd/residues.h"
#include "cpu/simd/window.h"

namespace qt::cpu {
namespace {

inline constexpr SimdKernels kTable{Level::kName,
                                    gemm_table<float>(),
                                    gemm_table<double>(),
                                    gemm_table<uint64_t>(),
                                    FloatLoops<float>::table(),
                                    FloatLoops<double>::table(),
                                    {narrow<to_float16>, widen<from_float16>},
                                    {narrow<to_bfloat16>, widen<from_bfloat16>},
                                    sum_floats,
                                    add_rows,

                                    map_quads<sum_of, (operator+)>,
                                    map_quads<difference_of, (operator-)>,
                                    map_quads<product_of, (operator*)>,
                                    dot_axpy,
                                    window_dot,
                                    {split, reduce, widen_residues, combine, gather_sums},
                                    residue_gemm_table<Level::ResidueStep>(),
                                    nullptr};

}  // namespace
}  // namespace qt::cpu
