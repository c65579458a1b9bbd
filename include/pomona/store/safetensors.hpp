// The safetensors format: an 8-byte length, a JSON header of that length, then the tensors' bytes, little-endian.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pomona/core/bf16.hpp"
#include "pomona/core/files.hpp"
#include "pomona/store/strict_json.hpp"

namespace pomona {

struct StoredTensor {
  std::vector<Index> dimensions;
  std::vector<float> values;
  /// Whether the file holds them as I8.
  bool as_bytes = false;
};

struct TensorFile {
  /// For error messages.
  std::string source;
  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;
};

namespace safetensors {

using namespace strict_json;

inline constexpr std::uintmax_t most_file_bytes = std::uintmax_t{8} << 30;
inline constexpr std::uint64_t most_header_bytes = std::uint64_t{16} << 20;
inline constexpr std::size_t most_dimensions = 8;

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float magnitude = exponent == 31  ? NAN
                            : exponent == 0 ? std::ldexp(fraction, -24)
                                            : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

template <class T>
std::vector<float> as_floats(std::string_view bytes) {
  std::vector<float> values(bytes.size() / sizeof(T));
  for (std::size_t i = 0; i < values.size(); ++i) {
    T value;
    std::memcpy(&value, bytes.data() + i * sizeof(T), sizeof(T));
    values[i] = static_cast<float>(value);
  }
  return values;
}

struct ElementType {
  std::string_view name;
  int bytes;
  std::vector<float> (*as_floats)(std::string_view bytes);
};

inline ElementType element_type(const std::string& name) {
  for (const ElementType type : {ElementType{"F32", 4, as_floats<float>},
                                 {"F16", 2, as_floats<Half>},
                                 {"BF16", 2, as_floats<Bf16>},
                                 {"F64", 8, as_floats<double>},
                                 {"I64", 8, as_floats<std::int64_t>},
                                 {"I8", 1, as_floats<std::int8_t>}}) {
    if (type.name == name) return type;
  }
  fail("its type ", excerpt(name), " is not one of F32, F16, BF16, F64, I64 and I8");
}

/// What the header says of one tensor.
struct Entry {
  std::string name;
  ElementType type;
  std::vector<Index> dimensions;
  std::array<std::uint64_t, 2> offsets;
};

inline Entry checked_entry(const std::string& name, const nlohmann::json& json, std::uint64_t data_bytes) {
  Entry entry{name, element_type(strictly<std::string>(json.at("dtype"))),
              strictly<std::vector<Index>>(json.at("shape")),
              strictly<std::array<std::uint64_t, 2>>(json.at("data_offsets"))};
  const auto [begin, end] = entry.offsets;
  require(begin <= end, "it ends before it begins");
  require(end <= data_bytes, "the file is cut off before its end");
  require(entry.dimensions.size() <= most_dimensions, "it is over the limit of ", most_dimensions, " dimensions");
  double bytes = entry.type.bytes;
  for (const Index side : entry.dimensions) bytes *= side < 0 ? NAN : static_cast<double>(side);
  require(bytes == static_cast<double>(end - begin), "its shape does not match its size");
  return entry;
}

/// In the order of their bytes, which they must cover exactly once.
inline std::vector<Entry> checked_entries(const nlohmann::json& header, std::uint64_t data_bytes,
                                          const std::string& source) {
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    entries.push_back(blaming(source + ": " + excerpt(item.key()),
                              [&] { return checked_entry(item.key(), item.value(), data_bytes); }));
  }
  std::ranges::sort(entries, {}, &Entry::offsets);
  std::uint64_t covered = 0;
  for (const Entry& entry : entries) {
    require(entry.offsets[0] == covered, source, ": ", excerpt(entry.name),
            entry.offsets[0] < covered ? ": it overlaps another tensor" : ": the bytes before it belong to no tensor");
    covered = entry.offsets[1];
  }
  require(covered == data_bytes, source, ": the last ", data_bytes - covered, " bytes belong to no tensor");
  return entries;
}

/// Gives a file's next `count` bytes, which last until the next call.
using NextBytes = std::function<std::string_view(std::size_t count)>;
/// Sees a file's metadata, and may refuse the file before its tensors are looked at.
using MetadataCheck = std::function<void(const TensorFile& file)>;

inline std::uint64_t header_length(const NextBytes& next, std::uint64_t size, const std::string& source) {
  std::uint64_t length = 0;
  require(size > sizeof length, source, ": not a safetensors file");
  const std::string_view start = next(sizeof length);
  std::memcpy(&length, start.data(), sizeof length);
  if (length > most_header_bytes) {
    const bool pickled = start.starts_with("PK\3\4") || start.starts_with("\x80\2");
    require(!pickled, source, ": not a safetensors file; examples/pth_to_safetensors.py converts a PyTorch .pth file");
    fail(source, ": not a safetensors file, or its header is over the limit of ", most_header_bytes >> 20, " MiB");
  }
  require(length <= size - sizeof length, source, ": the file is cut off inside its header");
  return length;
}

/// The whole header is checked before memory is taken for any tensor.
inline TensorFile read(const NextBytes& next, std::uint64_t size, const std::string& source,
                       const MetadataCheck& check) {
  require(size <= most_file_bytes, source, ": the file is larger than the limit of ", most_file_bytes >> 30, " GiB");
  const std::uint64_t header_bytes = header_length(next, size, source);
  TensorFile file{source};
  nlohmann::json header = blaming(source + ": the safetensors header is damaged", [&] {
    nlohmann::json object = parse_json_object(next(header_bytes));
    if (const auto metadata = object.find("__metadata__"); metadata != object.end()) {
      if (!metadata->is_null()) metadata->get_to(file.metadata);
      object.erase(metadata);
    }
    return object;
  });
  if (check) check(file);
  for (const Entry& entry : checked_entries(header, size - sizeof header_bytes - header_bytes, source)) {
    file.tensors[entry.name] = {entry.dimensions, entry.type.as_floats(next(entry.offsets[1] - entry.offsets[0])),
                                entry.type.name == "I8"};
  }
  return file;
}

}  // namespace safetensors

inline TensorFile parse_tensors(std::string_view bytes, const std::string& source,
                                const safetensors::MetadataCheck& check = {}) {
  std::size_t at = 0;
  const auto next = [&](std::size_t count) { return bytes.substr(std::exchange(at, at + count), count); };
  return safetensors::read(next, bytes.size(), source, check);
}

inline TensorFile read_tensors(const Path& path, const safetensors::MetadataCheck& check = {}) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  require(!error, path.string(), ": ", error.message());
  std::ifstream stream(path, std::ios::binary);
  std::string piece;
  const auto next = [&](std::size_t count) -> std::string_view {
    piece.resize(count);
    if (stream.read(piece.data(), static_cast<std::streamsize>(count))) return piece;
    fail(path.string(), ": ", std::generic_category().message(errno));
  };
  return safetensors::read(next, size, path.string(), check);
}

inline void write_tensors(const Path& path, const TensorFile& file) {
  nlohmann::json header = {{"__metadata__", file.metadata}};
  // The header's length and the header come first.
  std::vector<std::string_view> pieces(2);
  std::deque<std::string> codes;
  std::size_t end = 0;
  for (const auto& [name, tensor] : file.tensors) {
    std::string_view bytes(reinterpret_cast<const char*>(tensor.values.data()), sizeof(float) * tensor.values.size());
    if (tensor.as_bytes) {
      std::ranges::transform(tensor.values, std::back_inserter(codes.emplace_back()),
                             [](float code) { return static_cast<char>(static_cast<std::int8_t>(code)); });
      bytes = codes.back();
    }
    header[name] = {{"dtype", tensor.as_bytes ? "I8" : "F32"},
                    {"shape", tensor.dimensions},
                    {"data_offsets", {end, end + bytes.size()}}};
    end += pieces.emplace_back(bytes).size();
  }
  std::string listing = header.dump();
  const std::uint64_t length = round_up(listing.size(), sizeof length);
  listing.resize(length, ' ');
  pieces[0] = {reinterpret_cast<const char*>(&length), sizeof length};
  pieces[1] = listing;
  write_pieces(path, pieces);
}

}  // namespace pomona
