// Stands in for the CUDA runtime, cuBLAS and cuSOLVER, to test our bookkeeping. It proves nothing about hardware.
// The host cannot follow its addresses, fresh memory is NaN, and each call checks its sizes, bounds and device.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr int kInvalid = 7;
constexpr int kWorkspace = 5;

struct Allocation {
  std::vector<unsigned char> bytes;
  int device;
};
std::map<uintptr_t, Allocation> allocations;
uintptr_t next_address = uintptr_t{1} << 62;
int current = 0;
double counts[4] = {};  // Uploads, downloads, and the bytes of each.

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atol(value) : otherwise;
}

template <class T>
T* reach(const T* pointer, size_t count) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) throw kInvalid;
  --found;
  if (found->second.device != current || address - found->first + count * sizeof(T) > found->second.bytes.size())
    throw kInvalid;
  return reinterpret_cast<T*>(found->second.bytes.data() + (address - found->first));
}

// op(A), of this shape, for an A that is stored by columns.
template <class T>
struct Matrix {
  Matrix(const T* pointer, int rows, int columns, int leading, int op = 0) : leading(leading), op(op) {
    if (op != 0) std::swap(rows, columns);
    if (rows < 1 || columns < 1 || leading < rows) throw kInvalid;
    data = reach(pointer, size_t(columns - 1) * leading + rows);
  }
  T& operator()(int i, int j) const { return op != 0 ? data[j + size_t(i) * leading] : data[i + size_t(j) * leading]; }

  T* data;
  int leading;
  int op;
};

void* handle_of(int device) { return reinterpret_cast<void*>(uintptr_t(device) + 1); }

template <class F>
int guarded(void* handle, const F& f) {
  try {
    if (handle != handle_of(current)) return kInvalid;
    f();
    return 0;
  } catch (int status) {
    return status;
  }
}

template <class T>
void gemm(int op_a, int op_b, int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c,
          int ldc) {
  const Matrix<T> left(a, m, k, lda, op_a), right(b, k, n, ldb, op_b), result(c, m, n, ldc);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      T sum = 0;
      for (int l = 0; l < k; ++l) sum += left(i, l) * right(l, j);
      result(i, j) = alpha * sum + (beta == 0 ? 0 : beta * result(i, j));
    }
  }
}

template <class T>
void geam(int op_a, int op_b, int m, int n, T alpha, const T* a, int lda, T beta, const T* b, int ldb, T* c, int ldc) {
  const Matrix<T> left(a, m, n, lda, op_a), right(b, m, n, ldb, op_b), result(c, m, n, ldc);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) result(i, j) = beta == 0 ? alpha * left(i, j) : alpha * left(i, j) + beta * right(i, j);
  }
}

// Solves A X = B in place.
template <class T>
void substitute(const Matrix<T>& a, bool upper, bool unit, const Matrix<T>& b, int n, int columns) {
  for (int j = 0; j < columns; ++j) {
    for (int step = 0; step < n; ++step) {
      const int i = upper ? n - 1 - step : step;
      for (int l = upper ? i + 1 : 0; l < (upper ? n : i); ++l) b(i, j) -= a(i, l) * b(l, j);
      if (!unit) b(i, j) /= a(i, i);
    }
  }
}

template <class T>
void trsm(int side, int fill, int op, int unit, int m, int n, T alpha, const T* a, int lda, T* b, int ldb) {
  if (alpha != 1) throw kInvalid;
  if (side == 1) std::swap(m, n);
  substitute(Matrix<T>(a, m, m, lda, op ^ side), (fill ^ op ^ side) == 1, unit == 1, Matrix<T>(b, m, n, ldb, side), m,
             n);
}

template <class T>
void pack(bool unpack, int fill, int n, const T* a, int lda, const T* packed) {
  const Matrix<T> full(a, n, n, lda);
  T* next = reach(packed, size_t(n) * (n + 1) / 2);
  for (int j = 0; j < n; ++j) {
    for (int i = fill == 1 ? 0 : j; i < (fill == 1 ? j + 1 : n); ++i, ++next)
      unpack ? full(i, j) = *next : * next = full(i, j);
  }
}

// It lets a NaN through, and spoils the triangle that it does not need.
template <class T>
int potrf(int fill, int n, T* a, int lda) {
  const Matrix<T> l(a, n, n, lda, fill);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) l(i, j) = NAN;
    for (int i = j; i < n; ++i) {
      for (int k = 0; k < j; ++k) l(i, j) -= l(i, k) * l(j, k);
      if (i == j && l(j, j) <= 0) return j + 1;
      l(i, j) = i == j ? std::sqrt(l(j, j)) : l(i, j) / l(j, j);
    }
  }
  return static_cast<int>(setting("STAND_IN_INFO", 0));
}

template <class T>
int getrf(int n, T* data, int lda, int* pivots) {
  const Matrix<T> a(data, n, n, lda);
  for (int j = 0; j < n; ++j) {
    int best = j;
    for (int i = j; i < n; ++i) best = std::abs(a(i, j)) > std::abs(a(best, j)) ? i : best;
    pivots[j] = best + 1;
    if (a(best, j) == 0) return j + 1;
    for (int k = 0; k < n; ++k) std::swap(a(j, k), a(best, k));
    for (int i = j + 1; i < n; ++i) {
      a(i, j) /= a(j, j);
      for (int k = j + 1; k < n; ++k) a(i, k) -= a(i, j) * a(j, k);
    }
  }
  return 0;
}

template <class T>
void getrs(int op, int n, int columns, const T* data, int lda, const int* pivots, T* sides, int ldb) {
  const Matrix<T> a(data, n, n, lda, op), b(sides, n, columns, ldb);
  const auto exchange = [&](int i) {
    for (int j = 0; j < columns; ++j) std::swap(b(i, j), b(pivots[i] - 1, j));
  };
  for (int i = 0; op == 0 && i < n; ++i) exchange(i);
  substitute(a, false, op == 0, b, n, columns);
  substitute(a, true, op != 0, b, n, columns);
  for (int i = n - 1; op != 0 && i >= 0; --i) exchange(i);
}

}  // namespace

// clang-format off
#define ROUTINES(X, T) \
  int cublas##X##gemmStridedBatched(void* h, int op_a, int op_b, int m, int n, int k, const T* alpha, const T* a, \
      int lda, long long sa, const T* b, int ldb, long long sb, const T* beta, T* c, int ldc, long long sc, int count) { \
    return guarded(h, [&] { \
      for (int i = 0; i < count; ++i) \
        gemm(op_a, op_b, m, n, k, *alpha, a + i * sa, lda, b + i * sb, ldb, *beta, c + i * sc, ldc); }); } \
  int cublas##X##geam(void* h, int op_a, int op_b, int m, int n, const T* alpha, const T* a, int lda, const T* beta, \
      const T* b, int ldb, T* c, int ldc) { \
    return guarded(h, [&] { geam(op_a, op_b, m, n, *alpha, a, lda, *beta, b, ldb, c, ldc); }); } \
  int cublas##X##trsm_v2(void* h, int side, int fill, int op, int unit, int m, int n, const T* alpha, const T* a, \
      int lda, T* b, int ldb) { \
    return guarded(h, [&] { trsm(side, fill, op, unit, m, n, *alpha, a, lda, b, ldb); }); } \
  int cublas##X##trttp(void* h, int fill, int n, const T* a, int lda, T* packed) { \
    return guarded(h, [&] { pack<T>(false, fill, n, a, lda, packed); }); } \
  int cublas##X##tpttr(void* h, int fill, int n, const T* packed, T* a, int lda) { \
    return guarded(h, [&] { pack<T>(true, fill, n, a, lda, packed); }); } \
  int cusolverDn##X##potrf_bufferSize(void* h, int, int n, T*, int, int* size) { \
    return guarded(h, [&] { *size = kWorkspace * n; }); } \
  int cusolverDn##X##potrf(void* h, int fill, int n, T* a, int lda, T* work, int size, int* info) { \
    return guarded(h, [&] { \
      reach(work, std::max(size, kWorkspace * n)); \
      *reach(info, 1) = potrf(fill, n, a, lda); }); } \
  int cusolverDn##X##getrf_bufferSize(void* h, int, int n, T*, int, int* size) { \
    return guarded(h, [&] { *size = kWorkspace * n; }); } \
  int cusolverDn##X##getrf(void* h, int, int n, T* a, int lda, T* work, int* pivots, int* info) { \
    return guarded(h, [&] { \
      reach(work, size_t(kWorkspace) * n); \
      *reach(info, 1) = getrf(n, a, lda, reach(pivots, n)); }); } \
  int cusolverDn##X##getrs(void* h, int op, int n, int columns, const T* a, int lda, const int* pivots, T* b, int ldb, \
      int* info) { \
    return guarded(h, [&] { \
      getrs(op, n, columns, a, lda, reach(pivots, n), b, ldb); \
      *reach(info, 1) = 0; }); }
// clang-format on

extern "C" {

ROUTINES(S, float)
ROUTINES(D, double)

int cudaMalloc(void** data, size_t bytes);
int cublasCreate_v2(void** handle) {
  void* workspace = nullptr;
  const long bytes = setting("STAND_IN_HANDLE_BYTES", 0);
  if (bytes > 0 && cudaMalloc(&workspace, bytes) != 0) return 3;
  *handle = handle_of(current);
  return 0;
}
int cusolverDnCreate(void** handle) { return cublasCreate_v2(handle); }

int cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(setting("STAND_IN_GPUS", 2));
  return *count == 0 ? 100 : 0;
}
int cudaGetDeviceProperties(char* name, int device) {
  std::strcpy(name, ("Stand-in " + std::to_string(device)).c_str());
  return 0;
}
int cudaGetDeviceProperties_v2(char* name, int device) { return cudaGetDeviceProperties(name, device); }
int cudaDeviceGetAttribute(int* value, int which, int device) {
  const long capability = setting(("STAND_IN_CAPABILITY_" + std::to_string(device)).c_str(), 80);
  *value = static_cast<int>(which == 75 ? capability / 10 : capability % 10);
  return which == 75 || which == 76 ? 0 : kInvalid;
}
int cudaSetDevice(int device) {
  current = device;
  return 0;
}
int cudaDeviceSynchronize() { return 0; }
int cudaGetLastError() { return 0; }
const char* cudaGetErrorString(int status) { return status == 100 ? "no device is detected" : "invalid argument"; }

int cudaMalloc(void** data, size_t bytes) {
  size_t used = bytes;
  for (const auto& entry : allocations) used += entry.second.device == current ? entry.second.bytes.size() : 0;
  if (used > size_t(setting("STAND_IN_BYTES", 1L << 30))) return 2;
  allocations[next_address] = {std::vector<unsigned char>(bytes, 0xFF), current};
  *data = reinterpret_cast<void*>(next_address);
  next_address += (bytes / 256 + 2) * 256;
  return 0;
}
int cudaFree(void* data) { return allocations.erase(reinterpret_cast<uintptr_t>(data)) == 1 ? 0 : kInvalid; }
int cudaMemset(char* data, int byte, size_t bytes) {
  return guarded(handle_of(current), [&] { std::memset(reach(data, bytes), byte, bytes); });
}
int cudaMemcpy(char* to, const char* from, size_t bytes, int direction) {
  return guarded(handle_of(current), [&] {
    std::memcpy(direction == 2 ? to : reach(to, bytes), direction == 1 ? from : reach(from, bytes), bytes);
    if (direction == 3) return;
    counts[direction - 1] += 1;
    counts[direction + 1] += static_cast<double>(bytes);
  });
}

void take_counts(double* taken) {
  std::copy_n(counts, 4, taken);
  std::fill_n(counts, 4, 0);
}
}
