// The float128 matrix product. Every entry is the exact sum, rounded once.
#pragma once

#include "cpu/matrix.h"
#include "number/quad.h"

namespace qt::cpu {

// All routes give the same bits. Naming one is for tests and benchmarks.
enum class ProductRoute { automatic, exact, window, residues };

void quad_product(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b,
                  ProductRoute route = ProductRoute::automatic);

}  // namespace qt::cpu
