// What a command gives back.
#pragma once

#include <nlohmann/json.hpp>
#include "pomona/core/files.hpp"

namespace cli {

using Json = nlohmann::ordered_json;
using pomona::Path;

/// File names need not be UTF-8, so bytes that JSON cannot hold are replaced.
inline std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

struct Outcome {  // NOLINT(bugprone-exception-escape): a null Json never throws.
  Json figures;
  /// The same for people.
  std::string summary;
  bool succeeded = true;
};

/// Adds the figures of `part` under `key`, and its summary as further lines.
inline void append(Outcome& whole, const std::string& key, const Outcome& part) {
  whole.figures[key] = part.figures;
  whole.summary += part.summary;
}

}  // namespace cli
