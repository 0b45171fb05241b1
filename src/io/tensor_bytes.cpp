#include "io/tensor_bytes.h"

#include <algorithm>
#include <cstring>

#include "autograd/graph.h"
#include "cpu/map/copy.h"

namespace qt::io {
namespace {

constexpr uint8_t kVersion = 1;
constexpr uint8_t kRequiresGrad = 1;

struct Header {
  char magic[4] = {'Q', 'T', 'E', 'N'};
  uint8_t version = kVersion;
  uint8_t dtype = 0;
  uint8_t flags = 0;
  uint8_t rank = 0;
};

int64_t data_start(int64_t rank) { return int64_t{sizeof(Header)} + rank * int64_t{sizeof(int64_t)}; }

[[noreturn]] void damaged(std::string_view cause) { fail(Fault::format, "the saved tensor is damaged: ", cause, "."); }

}  // namespace

int64_t stored_size(const Tensor& tensor) {
  return data_start(tensor.rank()) + tensor.numel() * element_size(tensor.dtype());
}

void store_tensor(const Tensor& tensor, std::byte* out) {
  Header header;
  header.dtype = row_of(tensor.dtype()).code;
  header.flags = autograd::requires_grad(tensor) ? kRequiresGrad : 0;
  header.rank = static_cast<uint8_t>(tensor.rank());
  std::memcpy(out, &header, sizeof header);
  std::copy(tensor.shape().begin(), tensor.shape().end(), reinterpret_cast<int64_t*>(out + sizeof header));
  cpu::copy(
      {std::make_shared<Storage>(out + data_start(tensor.rank())), Layout::contiguous(tensor.shape()), tensor.dtype()},
      tensor);
}

Tensor load_tensor(const std::byte* bytes, int64_t size) {
  Header header;
  if (size < data_start(0) || std::memcmp(bytes, header.magic, sizeof header.magic) != 0)
    damaged("its header is missing");
  std::memcpy(&header, bytes, sizeof header);
  if (header.version != kVersion) {
    fail(Fault::format, "the tensor was saved in format ", header.version,
         ", and this version of quadtorch reads format ", kVersion, ".");
  }
  const std::optional<DType> coded = dtype_with_code(header.dtype);
  if (!coded || header.flags > kRequiresGrad || header.rank > kMaxRank) damaged("its header is not valid");
  const DType dtype = *coded;
  const int64_t data_bytes = size - data_start(header.rank);
  if (data_bytes < 0) damaged("its shape is cut short");
  Shape shape(header.rank);
  int64_t expected = element_size(dtype);
  for (int64_t d = 0; d < header.rank; ++d) {
    std::memcpy(&shape[d], bytes + data_start(d), sizeof(int64_t));
    if (shape[d] < 0 || __builtin_mul_overflow(expected, shape[d], &expected)) damaged("its shape is not valid");
  }
  if (expected != data_bytes)
    damaged(text("the shape ", shape, " needs ", expected, " bytes, and there are ", data_bytes));
  const std::byte* data = bytes + data_start(header.rank);
  if (dtype == DType::boolean && std::any_of(data, data + data_bytes, [](std::byte b) { return b > std::byte{1}; })) {
    damaged("a bool is neither 0 nor 1");
  }
  if (header.flags == kRequiresGrad && !is_inexact(dtype)) damaged("an integer tensor requires a gradient");
  Tensor tensor = Tensor::uninitialized(shape, dtype);
  std::copy_n(data, data_bytes, tensor.write());
  autograd::set_requires_grad(tensor, header.flags == kRequiresGrad);
  return tensor;
}

}  // namespace qt::io
