// Compiles only if src/cuda/api.h agrees with NVIDIA's headers.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <type_traits>

#include "cuda/api.h"

using namespace qt::cuda;

// A type of NVIDIA's, as api.h spells it.
template <class T>
struct Plain {
  using type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
struct Plain<T*> {
  static constexpr bool is_handle = std::is_same_v<T*, cublasHandle_t> || std::is_same_v<T*, cusolverDnHandle_t>;
  using type = std::conditional_t<is_handle, Handle, typename Plain<T>::type*>;
};
template <>
struct Plain<cudaDeviceProp> {
  using type = Properties;
};
template <class Result, class... Parameters>
struct Plain<Result(Parameters...)> {
  using type = typename Plain<Result>::type(typename Plain<Parameters>::type...);
};

#define SAME(ours, theirs) static_assert(std::is_same_v<decltype(ours), Plain<decltype(theirs)>::type*>)
#define SAME_ROUTINES(X, T)                                       \
  SAME(Routines<T>::gemm, cublas##X##gemmStridedBatched);         \
  SAME(Routines<T>::geam, cublas##X##geam);                       \
  SAME(Routines<T>::trsm, cublas##X##trsm_v2);                    \
  SAME(Routines<T>::trttp, cublas##X##trttp);                     \
  SAME(Routines<T>::tpttr, cublas##X##tpttr);                     \
  SAME(Routines<T>::potrf_size, cusolverDn##X##potrf_bufferSize); \
  SAME(Routines<T>::potrf, cusolverDn##X##potrf);                 \
  SAME(Routines<T>::getrf_size, cusolverDn##X##getrf_bufferSize); \
  SAME(Routines<T>::getrf, cusolverDn##X##getrf);                 \
  SAME(Routines<T>::getrs, cusolverDn##X##getrs)

SAME_ROUTINES(S, float);
SAME_ROUTINES(D, double);
SAME(Api::device_count, cudaGetDeviceCount);
#if CUDART_VERSION < 13000
SAME(Api::properties, cudaGetDeviceProperties_v2);
#elif defined(cudaGetDeviceProperties)
#error "cudaGetDeviceProperties has another name in this version"
#else
SAME(Api::properties, cudaGetDeviceProperties);
#endif
SAME(Api::set_device, cudaSetDevice);
SAME(Api::synchronize, cudaDeviceSynchronize);
SAME(Api::take_error, cudaGetLastError);
SAME(Api::error_text, cudaGetErrorString);
SAME(Api::allocate, cudaMalloc);
SAME(Api::release, cudaFree);
SAME(Api::copy, cudaMemcpy);
SAME(Api::fill, cudaMemset);
SAME(Api::attribute, cudaDeviceGetAttribute);
static_assert(kCapabilityMajor == cudaDevAttrComputeCapabilityMajor &&
              kCapabilityMinor == cudaDevAttrComputeCapabilityMinor);
SAME(Api::create_blas, cublasCreate_v2);
SAME(Api::create_solver, cusolverDnCreate);

static_assert(CUBLAS_VER_MAJOR == CUDART_VERSION / 1000 && CUSOLVER_VER_MAJOR == CUBLAS_VER_MAJOR - 1);
static_assert(sizeof(cudaDeviceProp) <= sizeof(Properties) && alignof(cudaDeviceProp) <= alignof(Properties));
static_assert(offsetof(cudaDeviceProp, name) == 0 && sizeof(cudaDeviceProp::name) == sizeof(Properties::name));
static_assert(kSuccess == cudaSuccess && kSuccess == CUBLAS_STATUS_SUCCESS && kSuccess == CUSOLVER_STATUS_SUCCESS);
static_assert(kRuntimeOutOfMemory == cudaErrorMemoryAllocation && kBlasOutOfMemory == CUBLAS_STATUS_ALLOC_FAILED &&
              kSolverOutOfMemory == CUSOLVER_STATUS_ALLOC_FAILED);
static_assert(kHostToDevice == cudaMemcpyHostToDevice && kDeviceToHost == cudaMemcpyDeviceToHost &&
              kDeviceToDevice == cudaMemcpyDeviceToDevice);
static_assert(kPlain == CUBLAS_OP_N && kTransposed == CUBLAS_OP_T && kOnTheRight == CUBLAS_SIDE_RIGHT);
static_assert(kLower == CUBLAS_FILL_MODE_LOWER && kUpper == CUBLAS_FILL_MODE_UPPER);
static_assert(kStoredDiagonal == CUBLAS_DIAG_NON_UNIT && kUnitDiagonal == CUBLAS_DIAG_UNIT);
