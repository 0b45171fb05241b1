#include "backend/algebra.cpp"
#include "backend/copy.cpp"
#include "backend/gpus.cpp"
#include "backend/solvers.cpp"
