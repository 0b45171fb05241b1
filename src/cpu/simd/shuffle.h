// GCC's and Clang's vector types, and the shuffle that they spell differently.
#pragma once

#include <cstdint>
#include <type_traits>

namespace qt::cpu {

template <class T, int Bytes>
struct VectorType {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

}  // namespace qt::cpu

// Picks lanes of two vectors of integers. It is a macro so that it takes the target of the code around it.
#ifdef __clang__
#define QT_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define QT_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, decltype(a){__VA_ARGS__})
#endif
