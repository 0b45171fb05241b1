#include "cpu/fourier/fourier.cpp"
#include "cpu/fourier/long_fixed.cpp"
#include "cpu/fourier/plan.cpp"
#include "cpu/fourier/roots.cpp"
