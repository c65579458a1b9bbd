// Tensor maps, with the limits that the toolkit's cuda.h states, and the bulk copies that use them. Only bf16 boxes of
// 64 elements a line under the 128-byte swizzle are emulated, in two dimensions or as im2col in four.
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "hopper.hpp"
#include "pomona/core/error.hpp"

namespace pomona::emulator {
namespace {

constexpr int element_bytes = 2;
constexpr int line_elements = 64;
constexpr int box_line_bytes = line_elements * element_bytes;
constexpr int piece_bytes = 16;

/// Innermost first, as the encoders take them.
struct alignas(CUtensorMap) TensorMap {
  std::byte* data;
  Index sizes[4];
  Index strides[3];
  int rank;
  int lines;
  int steps[2], lower[2], upper[2];

  static TensorMap of(const CUtensorMap& encoded, int rank) {
    require_aligned(&encoded, 64);
    const auto map = std::bit_cast<TensorMap>(encoded);
    require(map.rank == rank, "a copy in ", rank, " dimensions was given a tensor map of ", map.rank);
    return map;
  }

  /// The start of the innermost dimension, or null outside the tensor.
  std::byte* line(std::initializer_list<int> outer) const {
    Index offset = 0;
    for (int dimension = 0; const int i : outer) {
      if (i < 0 || i >= sizes[dimension + 1]) return nullptr;
      offset += i * strides[dimension++];
    }
    return data + offset;
  }
};

bool within(auto value, Index low, Index high) {
  return std::cmp_greater_equal(value, low) && std::cmp_less_equal(value, high);
}

CUresult encode(CUtensorMap* encoded, TensorMap map, cuuint32_t width, const cuuint64_t* sizes,
                const cuuint64_t* strides, const cuuint32_t* steps) {
  const auto aligned = [](const void* address, int to) { return reinterpret_cast<std::uintptr_t>(address) % to == 0; };
  bool valid = aligned(encoded, 64) && map.data && aligned(map.data, piece_bytes) && width <= line_elements;
  for (int i = 0; i < map.rank; ++i) {
    valid = valid && within(sizes[i], 1, Index{1} << 32) && within(steps[i], 1, 8);
    map.sizes[i] = static_cast<Index>(sizes[i]);
    if (i == 0) continue;
    map.strides[i - 1] = static_cast<Index>(strides[i - 1]);
    const Index inner = map.sizes[i - 1] * (i == 1 ? element_bytes : map.strides[i - 2]);
    valid = valid && strides[i - 1] % piece_bytes == 0 && within(strides[i - 1], inner, (Index{1} << 40) - 1);
  }
  if (!valid) return CUDA_ERROR_INVALID_VALUE;
  require(width == line_elements && steps[map.rank - 1] == 1, "this tensor map is not emulated");
  *encoded = std::bit_cast<CUtensorMap>(map);
  return CUDA_SUCCESS;
}

/// A box in shared memory, and where each of its lines lies in the tensor.
struct Box {
  std::uint32_t address;
  int first_element;
  Index width;
  std::vector<std::byte*> lines;

  Box(const void* shared, const TensorMap& map, int first)
      : address(cuda::shared_address(shared)), first_element(first), width(map.sizes[0]) {
    // The copy itself needs only 128, but wgmma's descriptors would then need a base offset.
    require_shared(shared, static_cast<std::size_t>(map.lines) * box_line_bytes, 1024);
    require(first * element_bytes % piece_bytes == 0, "a box cannot start at element ", first, " of a line");
  }

  int bytes() const { return static_cast<int>(lines.size()) * box_line_bytes; }

  /// Calls visit(shared, global, bytes) for each piece. Only its first `bytes` lie inside the tensor.
  template <class Visit>
  void for_each_piece(Visit visit) const {
    for (int offset = 0; offset < bytes(); offset += piece_bytes) {
      std::byte* line = lines[offset / box_line_bytes];
      const Index element = first_element + offset % box_line_bytes / element_bytes;
      const Index inside =
          line && element >= 0 ? std::clamp<Index>((width - element) * element_bytes, 0, piece_bytes) : 0;
      visit(shared_pointer(swizzled(address + offset)), inside > 0 ? line + element * element_bytes : nullptr, inside);
    }
  }
};

Box tiled_box(const void* shared, const CUtensorMap& encoded, int column, int row) {
  const auto map = TensorMap::of(encoded, 2);
  Box box(shared, map, column);
  for (int i = 0; i < map.lines; ++i) box.lines.push_back(map.line({row + i}));
  return box;
}

/// The copy may land at any time up to its wait. So the old contents are lost at once, and the new come last.
void start_load(const Box& box, cuda::hopper::Barrier& barrier) {
  std::memset(shared_pointer(box.address), nan_byte, box.bytes());
  complete_later(barrier, box.bytes(), [box] {
    box.for_each_piece([](std::byte* shared, const std::byte* global, Index bytes) {
      std::memset(shared, 0, piece_bytes);
      if (bytes > 0) std::memcpy(shared, global, bytes);
    });
  });
}

std::deque<Box>& own_stores() { return block_state<std::map<int, std::deque<Box>>>()[cuda::thread_index()]; }

}  // namespace

void store_tile(const CUtensorMap& map, const void* from, int column, int row) {
  own_stores().push_back(tiled_box(from, map, column, row));
  ++unfinished_operations();
}

void complete_stores(int pending) {
  for (auto& stores = own_stores(); std::ssize(stores) > pending; stores.pop_front()) {
    stores.front().for_each_piece([](const std::byte* shared, std::byte* global, Index bytes) {
      if (bytes > 0) std::memcpy(global, shared, bytes);
    });
    --unfinished_operations();
  }
}

}  // namespace pomona::emulator

namespace pomona::cuda::hopper {

void load_tile(void* to, const CUtensorMap& map, Barrier& barrier, int column, int row) {
  emulator::start_load(emulator::tiled_box(to, map, column, row), barrier);
}

void load_im2col(void* to, const CUtensorMap& map, Barrier& barrier, int channel, int x, int y, int image,
                 std::uint16_t tap_x, std::uint16_t tap_y) {
  const auto tensor = emulator::TensorMap::of(map, 4);
  const Index last_x = tensor.sizes[1] - 1 + tensor.upper[0];
  const Index last_y = tensor.sizes[2] - 1 + tensor.upper[1];
  require(emulator::within(x, tensor.lower[0], last_x) && emulator::within(y, tensor.lower[1], last_y),
          "an im2col load starts outside its bounding box, at ", x, ", ", y);
  require(tap_x < 256 && tap_y < 256, "an im2col load has a tap of ", tap_x, ", ", tap_y);
  emulator::Box box(to, tensor, channel);
  for (int i = 0; i < tensor.lines; ++i) {
    box.lines.push_back(tensor.line({x + tap_x, y + tap_y, image}));
    x += tensor.steps[0];
    if (x <= last_x) continue;
    x = tensor.lower[0];
    y += tensor.steps[1];
    if (y <= last_y) continue;
    y = tensor.lower[1];
    ++image;
  }
  emulator::start_load(box, barrier);
}

}  // namespace pomona::cuda::hopper

using namespace pomona::emulator;

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType /*type*/, cuuint32_t rank, void* data,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave /*interleave*/,
                                CUtensorMapSwizzle /*swizzle*/, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  pomona::require(rank == 2, "only tiled maps of two dimensions are emulated");
  if (!within(box[1], 1, 256)) return CUDA_ERROR_INVALID_VALUE;
  const TensorMap tensor{.data = static_cast<std::byte*>(data), .rank = 2, .lines = static_cast<int>(box[1])};
  return encode(map, tensor, box[0], sizes, strides, steps);
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType /*type*/, cuuint32_t rank, void* data,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower, const int* upper,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave /*interleave*/, CUtensorMapSwizzle /*swizzle*/,
                                 CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill /*fill*/) {
  pomona::require(rank == 4, "only im2col maps of four dimensions are emulated");
  TensorMap tensor{.data = static_cast<std::byte*>(data), .rank = 4, .lines = static_cast<int>(pixels)};
  bool valid = within(pixels, 1, 1024);
  for (int axis = 0; axis < 2; ++axis) {
    const bool has_area = static_cast<pomona::Index>(sizes[axis + 1]) + upper[axis] > lower[axis];
    valid = valid && has_area && within(lower[axis], -128, 127) && within(upper[axis], -128, 127);
    tensor.steps[axis] = static_cast<int>(steps[axis + 1]);
    tensor.lower[axis] = lower[axis];
    tensor.upper[axis] = upper[axis];
  }
  return valid ? encode(map, tensor, channels, sizes, strides, steps) : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  const std::string_view name = symbol;
  *function = nullptr;
  if (name == "cuTensorMapEncodeTiled") *function = reinterpret_cast<void*>(cuTensorMapEncodeTiled);
  if (name == "cuTensorMapEncodeIm2col") *function = reinterpret_cast<void*>(cuTensorMapEncodeIm2col);
  return cudaSuccess;
}
