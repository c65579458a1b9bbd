// One file holds a whole model: safetensors, with the architecture and settings as JSON in its metadata.
#pragma once

#include <span>

#include "pomona/store/int8_weights.hpp"
#include "pomona/store/weights.hpp"

namespace pomona {

inline constexpr int model_format_version = 1;

namespace model_file {

/// Not a lambda, which nvcc cannot take in a concept.
struct IgnoreField {
  void operator()(const char* /*name*/, const auto& /*field*/) const {}
};

template <class T>
concept HasFields = requires(T value) { value.fields(IgnoreField{}); };

template <class T>
nlohmann::json to_json(T value) {
  if constexpr (HasFields<T>) {
    nlohmann::json object;
    value.fields([&](const char* name, const auto& field) { object[name] = to_json(field); });
    return object;
  } else {
    return value;
  }
}

template <class T>
T from_json(const nlohmann::json& json) {
  if constexpr (HasFields<T>) {
    // A field that a file lacks keeps its default, so that fields can be added without a new format.
    require(json.is_object(), "expected an object");
    T value{};
    nlohmann::json unknown = json;
    value.fields([&]<class Field>(const char* name, Field& field) {
      if (!json.contains(name)) return;
      field = strict_json::blaming(name, [&] { return from_json<Field>(json[name]); });
      unknown.erase(name);
    });
    if (!unknown.empty()) fail("this version does not know the field ", strict_json::excerpt(unknown.begin().key()));
    return value;
  } else {
    return strict_json::strictly<T>(json);
  }
}

template <class T>
T from_metadata(const TensorFile& file, const std::string& key) {
  return strict_json::blaming(key, [&] {
    require(file.metadata.contains(key), "it is missing");
    return from_json<T>(strict_json::parse_json_object(file.metadata.at(key)));
  });
}

inline void require_known_format(const TensorFile& file) {
  require(file.metadata.contains("pomona_format"), file.source,
          ": not a pomona model; `import` reads mmdetection's weights, and --pretrained a backbone's");
  const std::string& version = file.metadata.at("pomona_format");
  require(version == text(model_format_version), file.source, ": this model is in format ",
          strict_json::excerpt(version), ", and this pomona reads format ", model_format_version,
          "; a newer format needs a newer pomona");
}

}  // namespace model_file

/// Which model type a file holds: the `kind()` of one of them.
inline std::string model_kind(const TensorFile& file) {
  model_file::require_known_format(file);
  require(file.metadata.contains("kind"), file.source, ": the model does not say what kind it is");
  return strict_json::excerpt(file.metadata.at("kind"));
}

/// A newer format is refused by its number, whatever its tensors look like.
inline TensorFile read_model_file(const Path& path) { return read_tensors(path, model_file::require_known_format); }

/// From a file's bytes, with all the same checks. They need no alignment, and are not kept. Errors call them `name`.
inline TensorFile read_model_file(std::span<const std::byte> bytes, const std::string& name = "the model in memory") {
  return parse_tensors({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, name,
                       model_file::require_known_format);
}

template <class Net>
void save(const Net& net, const Path& path) {
  TensorFile file = as_tensors(net.parameters);
  if (is_quantized(net.parameters)) int8_weights::encode(file);
  file.metadata = {{"pomona_format", text(model_format_version)},
                   {"kind", Net::kind()},
                   {"architecture", model_file::to_json(net.config()).dump()},
                   {"settings", model_file::to_json(net.settings).dump()}};
  write_tensors(path, file);
}

template <class Net>
Net load(TensorFile file) {
  require(model_kind(file) == Net::kind(), file.source, ": the model is ", model_kind(file), ", not ", Net::kind());
  // A new net holds only its parameters' shapes, so a description cannot take more memory than its file's tensors do.
  Net net = strict_json::blaming(file.source + ": the model's description is damaged", [&] {
    Net described(model_file::from_metadata<typename Net::Config>(file, "architecture"));
    described.settings = model_file::from_metadata<decltype(described.settings)>(file, "settings");
    described.settings.validate(described.class_count());
    return described;
  });
  int8_weights::decode(file, net.parameters);
  load_weights(net.parameters, std::move(file));
  return net;
}

template <class Net>
Net load(const Path& path) {
  return load<Net>(read_model_file(path));
}

template <class Net>
Net load(std::span<const std::byte> bytes) {
  return load<Net>(read_model_file(bytes));
}

}  // namespace pomona
