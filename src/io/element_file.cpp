#include "io/element_file.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "cpu/map/copy.h"
#include "runtime/threads.h"

namespace qt::io {
namespace {

// Between checks for an interrupt. A multiple of every element size.
constexpr int64_t kChunkBytes = int64_t{1} << 24;

}  // namespace

Tensor read_elements(const std::string& path, int64_t offset, const Shape& shape, DType dtype, bool big_endian) {
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(offset)) fail(Fault::file, "cannot read the file: ", std::strerror(errno), ".");
  Tensor tensor = Tensor::uninitialized(shape, dtype);
  const int64_t width = element_size(dtype);
  const int64_t part = element_size(real_dtype(dtype));
  char* next = tensor.write<char>();
  for (char* const end = next + tensor.numel() * width; next < end;) {
    check_interrupt();
    char* const stop = next + std::min<int64_t>(kChunkBytes, end - next);
    if (!file.read(next, stop - next)) fail(Fault::format, "the file ends before its data does.");
    if (dtype == DType::boolean) std::transform(next, stop, next, [](char byte) { return byte != 0; });
    for (; big_endian && next < stop; next += part) std::reverse(next, next + part);
    next = stop;
  }
  return tensor;
}

void append_elements(const std::string& path, const Tensor& tensor) {
  const Tensor data = cpu::packed(tensor, tensor.dtype());
  std::ofstream file(path, std::ios::binary | std::ios::app);
  const int64_t size = data.numel() * element_size(data.dtype());
  for (int64_t done = 0; file && done < size; done += kChunkBytes) {
    check_interrupt();
    file.write(data.read<char>() + done, std::min(kChunkBytes, size - done));
  }
  file.close();
  if (!file) fail(Fault::file, "cannot write the file: ", std::strerror(errno), ".");
}

int64_t checksum(const std::string& path, int64_t offset, int64_t size) {
  boost::crc_32_type crc;
  for (int64_t done = 0; done < size; done += kChunkBytes) {
    const Tensor chunk = read_elements(path, offset + done, {std::min(kChunkBytes, size - done)}, DType::uint8, false);
    crc.process_bytes(chunk.read(), chunk.numel());
  }
  return crc.checksum();
}

}  // namespace qt::io
