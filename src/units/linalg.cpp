#include "linalg/dense.cpp"
#include "linalg/repeated_product.cpp"
