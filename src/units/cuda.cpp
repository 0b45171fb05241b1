#include "cuda/library.cpp"
#include "cuda/linalg.cpp"
#include "cuda/matrices.cpp"
#include "cuda/memory.cpp"
