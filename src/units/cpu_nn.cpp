#include "cpu/nn/convolution.cpp"
#include "cpu/nn/pooling.cpp"
