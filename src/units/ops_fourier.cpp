#include "ops/fourier/frequencies.cpp"
#include "ops/fourier/transforms.cpp"
