#include "cpu/reduce/exact_sum.cpp"
#include "cpu/reduce/reduce.cpp"
#include "cpu/reduce/scan.cpp"
#include "cpu/reduce/sort.cpp"
