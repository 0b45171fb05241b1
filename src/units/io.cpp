#include "io/element_file.cpp"
#include "io/print.cpp"
#include "io/tensor_bytes.cpp"
