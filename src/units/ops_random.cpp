#include "ops/random/random.cpp"
