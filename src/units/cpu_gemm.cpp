#include "cpu/gemm/bfloat16_product.cpp"
#include "cpu/gemm/complex_product.cpp"
#include "cpu/gemm/gemm.cpp"
#include "cpu/gemm/matmul.cpp"
