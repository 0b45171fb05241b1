#include "cuda/library.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "cuda/memory.h"
#include "runtime/collector.h"
#include "runtime/error.h"
#include "runtime/threads.h"

namespace qt::cuda {
namespace {

// Never closed: the driver runs threads of its own.
class SharedLibrary {
 public:
  SharedLibrary(std::string_view stem, int version) {
    const char* given = std::getenv("QUADTORCH_CUDA");
    const std::string folder = given != nullptr && *given != 0 ? text(given, "/") : "";
#ifdef _WIN32
    path_ = text(folder, stem, "64_", version, ".dll");
    std::replace(path_.begin(), path_.end(), '/', '\\');
    handle_ = LoadLibraryExA(path_.c_str(), nullptr, folder.empty() ? 0 : LOAD_WITH_ALTERED_SEARCH_PATH);
    if (handle_ == nullptr) fail(Fault::device, path_, " cannot be loaded");
#else
    path_ = text(folder, "lib", stem, ".so.", version);
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) fail(Fault::device, static_cast<const char*>(dlerror()));
#endif
  }

  template <class F>
  void bind(F*& function, const std::string& name) const {
#ifdef _WIN32
    function =
        reinterpret_cast<F*>(reinterpret_cast<void (*)()>(GetProcAddress(static_cast<HMODULE>(handle_), name.c_str())));
#else
    function = reinterpret_cast<F*>(dlsym(handle_, name.c_str()));
#endif
    if (function == nullptr) fail(Fault::device, path_, " lacks ", name);
  }

 private:
  std::string path_;
  void* handle_;
};

template <class T>
void bind_routines(Routines<T>& routines, const SharedLibrary& blas, const SharedLibrary& solver, const char* letter) {
  blas.bind(routines.gemm, text("cublas", letter, "gemmStridedBatched"));
  blas.bind(routines.geam, text("cublas", letter, "geam"));
  blas.bind(routines.trsm, text("cublas", letter, "trsm_v2"));
  blas.bind(routines.trttp, text("cublas", letter, "trttp"));
  blas.bind(routines.tpttr, text("cublas", letter, "tpttr"));
  solver.bind(routines.potrf_size, text("cusolverDn", letter, "potrf_bufferSize"));
  solver.bind(routines.potrf, text("cusolverDn", letter, "potrf"));
  solver.bind(routines.getrf_size, text("cusolverDn", letter, "getrf_bufferSize"));
  solver.bind(routines.getrf, text("cusolverDn", letter, "getrf"));
  solver.bind(routines.getrs, text("cusolverDn", letter, "getrs"));
}

struct Handles {
  Handle blas = nullptr;
  Handle solver = nullptr;
};

struct Session {
  Api api{};
  std::vector<Handles> devices;
  uint64_t process = fork_identity();
};

// Never destroyed, since tensors may be freed at exit.
Session* session = nullptr;

// CUDA 13 still lists the cards before Turing, but its libraries have no code for them.
int cards_dropped_by_13(const SharedLibrary& runtime, Api& api, int count) {
  constexpr int turing = 75;
  runtime.bind(api.attribute, "cudaDeviceGetAttribute");
  int dropped = 0;
  for (int device = 0; device < count; ++device) {
    int major = 0;
    int minor = 0;
    const bool known = api.attribute(&major, kCapabilityMajor, device) == kSuccess &&
                       api.attribute(&minor, kCapabilityMinor, device) == kSuccess;
    if (known && 10 * major + minor < turing) ++dropped;
  }
  return dropped;
}

Session start(int version, bool for_every_card) {
  Session started;
  Api& api = started.api;
  const SharedLibrary runtime("cudart", version);
  runtime.bind(api.device_count, "cudaGetDeviceCount");
  runtime.bind(api.properties, version == 12 ? "cudaGetDeviceProperties_v2" : "cudaGetDeviceProperties");
  runtime.bind(api.set_device, "cudaSetDevice");
  runtime.bind(api.synchronize, "cudaDeviceSynchronize");
  runtime.bind(api.take_error, "cudaGetLastError");
  runtime.bind(api.error_text, "cudaGetErrorString");
  runtime.bind(api.allocate, "cudaMalloc");
  runtime.bind(api.release, "cudaFree");
  runtime.bind(api.copy, "cudaMemcpy");
  runtime.bind(api.fill, "cudaMemset");
  int count = 0;
  const int status = api.device_count(&count);
  if (status != kSuccess) fail(Fault::device, "it finds no GPU (", api.error_text(status), ")");
  if (count == 0) fail(Fault::device, "it finds no GPU");
  const int dropped = version == 13 ? cards_dropped_by_13(runtime, api, count) : 0;
  if (dropped >= (for_every_card ? 1 : count))
    fail(Fault::device, "it cannot run a GPU of compute capability under 7.5, which needs CUDA 12");
  started.devices.resize(count);

  const SharedLibrary blas("cublas", version);
  const SharedLibrary solver("cusolver", version - 1);
  blas.bind(api.create_blas, "cublasCreate_v2");
  solver.bind(api.create_solver, "cusolverDnCreate");
  bind_routines(api.singles, blas, solver, "S");
  bind_routines(api.doubles, blas, solver, "D");
  return started;
}

const Api& running_api() {
  if (session != nullptr && !is_running()) {
    fail(Fault::device, "CUDA cannot be used after fork(), as in mclapply(), once the parent has used it. ",
         "Use makeCluster(), or move the tensors with $cpu() first.");
  }
  if (session != nullptr) return session->api;
  std::string reasons;
  for (const bool for_every_card : {true, false}) {
    reasons.clear();
    for (const int version : {13, 12}) {
      try {
        session = new Session(start(version, for_every_card));
        return session->api;
      } catch (const Error& error) {
        reasons += text("\nCUDA ", version, ": ", error.what(), ".");
      }
    }
  }
  fail(Fault::device, "CUDA is not available. QUADTORCH_CUDA can name the folder of its libraries.", reasons);
}

void check_status(int status, int out_of_memory, std::string_view library, Device device) {
  if (status == out_of_memory) fail(Fault::memory, device, " has no memory left for ", library, ".");
  if (status != kSuccess) fail(Fault::device, library, " failed on ", device, " with status ", status, ".");
}

// Makes a handle on first use, and returns the status. The libraries report a full device under several codes, so
// any failure is worth a second try without the dropped tensors and the spare blocks.
int create_once(Handle& handle, int (*create)(Handle*), Device device) {
  if (handle != nullptr) return kSuccess;
  Handle made = nullptr;
  int status = create(&made);
  if (status != kSuccess) {
    session->api.take_error();
    collect_dropped_tensors();
    release_spare_blocks_of(device);
    status = create(&made);
  }
  if (status == kSuccess) handle = made;
  return status;
}

}  // namespace

bool is_running() { return session != nullptr && session->process == fork_identity(); }

int device_count() {
  try {
    running_api();
    return static_cast<int>(session->devices.size());
  } catch (const Error&) {
    return 0;
  }
}

Gpu::Gpu(Device device) : api_(running_api()), device_(device) {
  const auto count = static_cast<int>(session->devices.size());
  if (device.is_cpu()) fail(Fault::device, "needs a CUDA device, not \"cpu\".");
  if (device.index >= count) fail(Fault::device, "there is no ", device, ": CUDA finds ", counted(count, "GPU"), ".");
  check(api_.set_device(device.index));
}

Handle Gpu::blas() const {
  Handle& handle = session->devices[device_.index].blas;
  check_blas(create_once(handle, api_.create_blas, device_));
  return handle;
}

Handle Gpu::solver() const {
  Handle& handle = session->devices[device_.index].solver;
  check_solver(create_once(handle, api_.create_solver, device_));
  return handle;
}

std::string Gpu::name() const {
  Properties properties{};
  check(api_.properties(&properties, device_.index));
  return properties.name;
}

void Gpu::check(int status) const {
  if (status == kSuccess) return;
  api_.take_error();
  fail(status == kRuntimeOutOfMemory ? Fault::memory : Fault::device, "CUDA failed on ", device_, ": ",
       api_.error_text(status), ".");
}

void Gpu::check_blas(int status) const { check_status(status, kBlasOutOfMemory, "cuBLAS", device_); }

void Gpu::check_solver(int status) const { check_status(status, kSolverOutOfMemory, "cuSOLVER", device_); }

}  // namespace qt::cuda
