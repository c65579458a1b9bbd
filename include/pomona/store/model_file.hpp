// One file holds a whole model: safetensors, with the architecture and settings as JSON in its metadata.
#pragma once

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
    T value{};
    std::size_t known = 0;
    value.fields([&]<class Field>(const char* name, Field& field) {
      if (!json.contains(name)) return;
      field = from_json<Field>(json[name]);
      ++known;
    });
    require(json.is_object() && known == json.size(), "it has a field that this version does not know");
    return value;
  } else {
    return json.get<T>();
  }
}

}  // namespace model_file

/// Which model type a file holds: the `kind()` of one of them.
inline std::string model_kind(const TensorFile& file) {
  require(file.metadata.contains("pomona_format") && file.metadata.contains("kind"), file.source,
          ": not a pomona model; `import` reads mmdetection's weights, and --pretrained a backbone's");
  const std::string& version = file.metadata.at("pomona_format");
  require(version == text(model_format_version), file.source, ": this model is in format ", version,
          ", and this pomona reads format ", model_format_version);
  return file.metadata.at("kind");
}

template <class Net>
void save(const Net& net, const Path& path) {
  TensorFile file = as_tensors(net.parameters);
  file.metadata = {{"pomona_format", text(model_format_version)},
                   {"kind", Net::kind()},
                   {"architecture", model_file::to_json(net.config()).dump()},
                   {"settings", model_file::to_json(net.settings).dump()}};
  write_tensors(path, file);
}

template <class Net>
Net load(TensorFile file) {
  require(model_kind(file) == Net::kind(), file.source, ": the model is ", model_kind(file), ", not ", Net::kind());
  const auto described = [&] {
    try {
      Net net(model_file::from_json<typename Net::Config>(nlohmann::json::parse(file.metadata["architecture"])));
      net.settings = model_file::from_json<decltype(net.settings)>(nlohmann::json::parse(file.metadata["settings"]));
      net.settings.validate(net.class_count());
      return net;
    } catch (const std::exception& error) {
      fail(file.source, ": the model's description is damaged: ", error.what());
    }
  };
  Net net = described();
  load_weights(net.parameters, std::move(file));
  return net;
}

template <class Net>
Net load(const Path& path) {
  return load<Net>(read_tensors(path));
}

}  // namespace pomona
