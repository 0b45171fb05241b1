// The part of NVIDIA's C interfaces that is used, so that no CUDA header is needed to build. Enumerations are ints
// and handles are plain pointers. `make cuda-headers` checks all of it against the real headers.
#pragma once

#include <cstddef>

namespace qt::cuda {

using Handle = void*;

constexpr int kSuccess = 0;
constexpr int kRuntimeOutOfMemory = 2;
constexpr int kBlasOutOfMemory = 3;
constexpr int kSolverOutOfMemory = 2;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kDeviceToDevice = 3;
constexpr int kPlain = 0;
constexpr int kTransposed = 1;
constexpr int kLower = 0;
constexpr int kUpper = 1;
constexpr int kStoredDiagonal = 0;
constexpr int kUnitDiagonal = 1;
constexpr int kOnTheRight = 1;

// The real struct starts with the name, and its size changes between versions.
struct alignas(16) Properties {
  char name[256];
  char rest[8192];
};

// Matrices are stored by columns. Scalars and workspace sizes are on the host, and all else is on the device.
template <class T>
struct Routines {
  int (*gemm)(Handle, int op_a, int op_b, int m, int n, int k, const T* alpha, const T* a, int lda, long long step_a,
              const T* b, int ldb, long long step_b, const T* beta, T* c, int ldc, long long step_c, int count);
  int (*geam)(Handle, int op_a, int op_b, int m, int n, const T* alpha, const T* a, int lda, const T* beta, const T* b,
              int ldb, T* c, int ldc);
  int (*trsm)(Handle, int side, int fill, int op, int diagonal, int m, int n, const T* alpha, const T* a, int lda, T* b,
              int ldb);
  int (*trttp)(Handle, int fill, int n, const T* a, int lda, T* packed);
  int (*tpttr)(Handle, int fill, int n, const T* packed, T* a, int lda);
  // Workspaces are counted in elements.
  int (*potrf_size)(Handle, int fill, int n, T* a, int lda, int* size);
  int (*potrf)(Handle, int fill, int n, T* a, int lda, T* workspace, int size, int* info);
  int (*getrf_size)(Handle, int m, int n, T* a, int lda, int* size);
  int (*getrf)(Handle, int m, int n, T* a, int lda, T* workspace, int* pivots, int* info);
  int (*getrs)(Handle, int op, int n, int columns, const T* a, int lda, const int* pivots, T* b, int ldb, int* info);
};

struct Api {
  int (*device_count)(int* count);
  int (*properties)(Properties* properties, int device);
  int (*attribute)(int* value, int which, int device);
  int (*set_device)(int device);
  int (*synchronize)();
  int (*take_error)();
  const char* (*error_text)(int status);
  int (*allocate)(void** data, size_t bytes);
  int (*release)(void* data);
  int (*copy)(void* to, const void* from, size_t bytes, int direction);
  int (*fill)(void* data, int byte, size_t bytes);
  int (*create_blas)(Handle* handle);
  int (*create_solver)(Handle* handle);
  Routines<float> singles;
  Routines<double> doubles;
};

}  // namespace qt::cuda
