// Finding NVIDIA's libraries at run time, and calling them.
#pragma once

#include <string>
#include <type_traits>

#include "cuda/api.h"
#include "tensor/device.h"

namespace qt::cuda {

// Zero if there is no library or no GPU, or if this process is a fork of one that used them.
int device_count();
// Whether the libraries were started by this very process.
bool is_running();

// A GPU that is ready for calls from this thread. Making one fails with the reason why it cannot be had.
class Gpu {
 public:
  explicit Gpu(Device device);

  const Api& api() const { return api_; }
  template <class T>
  const Routines<T>& routines() const {
    if constexpr (std::is_same_v<T, float>) {
      return api_.singles;
    } else {
      return api_.doubles;
    }
  }
  Handle blas() const;
  Handle solver() const;
  std::string name() const;

  // Each fails unless the status, from that library, means success.
  void check(int status) const;
  void check_blas(int status) const;
  void check_solver(int status) const;

 private:
  const Api& api_;
  Device device_;
};

}  // namespace qt::cuda
