// The safetensors format: an 8-byte length, a JSON header of that length, then the tensors' bytes, little-endian.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/bf16.hpp"
#include "pomona/core/files.hpp"

namespace pomona {

struct StoredTensor {
  std::vector<Index> dimensions;
  std::vector<float> values;
};

struct TensorFile {
  /// For error messages.
  std::string source;
  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;
};

namespace safetensors {

inline constexpr std::uintmax_t most_file_bytes = std::uintmax_t{8} << 30;
inline constexpr std::uint64_t most_header_bytes = std::uint64_t{64} << 20;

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
std::vector<float> as_floats(std::string_view bytes, const std::vector<Index>& dimensions) {
  double count = 1;
  for (const Index side : dimensions) count *= side < 0 ? NAN : static_cast<double>(side);
  require(count * sizeof(T) == static_cast<double>(bytes.size()), "its shape does not match its size");
  std::vector<float> values(bytes.size() / sizeof(T));
  for (std::size_t i = 0; i < values.size(); ++i) {
    T value;
    std::memcpy(&value, bytes.data() + i * sizeof(T), sizeof(T));
    values[i] = static_cast<float>(value);
  }
  return values;
}

inline StoredTensor parse_tensor(const nlohmann::json& entry, std::string_view data) {
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
  require(begin <= end && end <= data.size(), "the file is cut off before its end");
  const std::string_view bytes = data.substr(begin, end - begin);
  const auto dimensions = entry.at("shape").get<std::vector<Index>>();
  const auto type = entry.at("dtype").get<std::string>();
  if (type == "F32") return {dimensions, as_floats<float>(bytes, dimensions)};
  if (type == "F16") return {dimensions, as_floats<Half>(bytes, dimensions)};
  if (type == "BF16") return {dimensions, as_floats<Bf16>(bytes, dimensions)};
  if (type == "F64") return {dimensions, as_floats<double>(bytes, dimensions)};
  if (type == "I64") return {dimensions, as_floats<std::int64_t>(bytes, dimensions)};
  fail("its type ", type, " is not one of F32, F16, BF16, F64 and I64");
}

}  // namespace safetensors

inline TensorFile parse_tensors(std::string_view bytes, const std::string& source) {
  std::uint64_t header_bytes = 0;
  constexpr std::size_t header_start = sizeof header_bytes;
  if (bytes.size() <= header_start || bytes[header_start] != '{') {
    const bool pickled = bytes.starts_with("PK\3\4") || bytes.starts_with("\x80\2");
    fail(source, ": not a safetensors file",
         pickled ? "; examples/pth_to_safetensors.py converts a PyTorch .pth file" : "");
  }
  std::memcpy(&header_bytes, bytes.data(), header_start);
  require(header_bytes <= safetensors::most_header_bytes, source, ": not a safetensors file (its header is too long)");
  require(header_bytes <= bytes.size() - header_start, source, ": the file is cut off inside its header");
  const auto header = nlohmann::json::parse(bytes.substr(header_start, header_bytes), nullptr, false);
  require(header.is_object(), source, ": the safetensors header is damaged");

  TensorFile file{source};
  std::size_t values = 0;
  for (const auto& [name, entry] : header.items()) {
    try {
      if (name == "__metadata__") {
        entry.get_to(file.metadata);
        continue;
      }
      file.tensors[name] = safetensors::parse_tensor(entry, bytes.substr(header_start + header_bytes));
      values += file.tensors[name].values.size();
      require(values <= bytes.size(), "it overlaps other tensors");
    } catch (const std::exception& error) {
      fail(source, ": ", name, ": ", error.what());
    }
  }
  return file;
}

inline TensorFile read_tensors(const Path& path) {
  return parse_tensors(read_file(path, safetensors::most_file_bytes), path.string());
}

inline void write_tensors(const Path& path, const TensorFile& file) {
  nlohmann::json header = {{"__metadata__", file.metadata}};
  std::string data;
  for (const auto& [name, tensor] : file.tensors) {
    const std::size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()), sizeof(float) * tensor.values.size());
    header[name] = {{"dtype", "F32"}, {"shape", tensor.dimensions}, {"data_offsets", {begin, data.size()}}};
  }
  std::string listing = header.dump();
  const std::uint64_t length = round_up(listing.size(), sizeof length);
  listing.resize(length, ' ');
  write_file(path, std::string(reinterpret_cast<const char*>(&length), sizeof length) + listing + data);
}

}  // namespace pomona
