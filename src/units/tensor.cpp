#include "tensor/tensor.cpp"

#include "tensor/context.cpp"
#include "tensor/dtype.cpp"
#include "tensor/layout.cpp"
#include "tensor/scalar.cpp"
#include "tensor/storage.cpp"
