#include "io/element_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "cpu/map/copy.h"
#include "runtime/threads.h"

namespace qt::io {
namespace {

// Between checks for an interrupt. A multiple of every element size.
constexpr int64_t kChunkBytes = int64_t{1} << 24;

// Row k has the CRC-32 remainder of each byte when k zero bytes follow it, so that 16 bytes take one step. Boost's
// takes a step for each byte, which is several times slower than reading the file.
constexpr int kCrcStep = 16;
constexpr auto kCrcTable = [] {
  constexpr uint32_t polynomial = 0xedb88320;
  std::array<std::array<uint32_t, 256>, kCrcStep> table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder % 2 * polynomial);
      row[byte] = remainder;
    }
  }
  return table;
}();

uint32_t extended_crc(uint32_t crc, const uint8_t* next, const uint8_t* end) {
  for (; end - next >= kCrcStep; next += kCrcStep) {
    uint32_t sum = 0;
#pragma GCC unroll 16
    for (int i = 0; i < kCrcStep; ++i) sum ^= kCrcTable[kCrcStep - 1 - i][(next[i] ^ (i < 4 ? crc >> 8 * i : 0)) % 256];
    crc = sum;
  }
  for (; next < end; ++next) crc = (crc >> 8) ^ kCrcTable[0][(crc ^ *next) % 256];
  return crc;
}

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
  uint32_t crc = UINT32_MAX;
  for (int64_t done = 0; done < size; done += kChunkBytes) {
    const Tensor chunk = read_elements(path, offset + done, {std::min(kChunkBytes, size - done)}, DType::uint8, false);
    crc = extended_crc(crc, chunk.read<uint8_t>(), chunk.read<uint8_t>() + chunk.numel());
  }
  return crc ^ UINT32_MAX;
}

}  // namespace qt::io
