// Any bytes are a model, or a pomona::Error of one line that names the file.
#include "pomona/store/model_file.hpp"

#include "pomona/models/atss.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"
#include "pomona/models/tree_part.hpp"

namespace pomona {
namespace {

/// Few changes to a header leave its stated length right, so input that starts with a brace is a header, a line break
/// and the data.
std::string with_header_length(const std::string& bytes) {
  if (!bytes.starts_with('{')) return bytes;
  const std::uint64_t length = std::min(bytes.find('\n'), bytes.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + std::string(bytes).erase(length, 1);
}

template <class... Nets>
void load_as_its_kind(const TensorFile& file) {
  ((model_kind(file) == Nets::kind() ? static_cast<void>(load<Nets>(file)) : void()), ...);
}

}  // namespace
}  // namespace pomona

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pomona;
  try {
    // Between them, these have every part that has a Config.
    load_as_its_kind<AtssResNet, RetinaNet<MobileNetV3>, Rcnn<HrNet, HrFpn>, TreePart<ResNet>>(
        parse_tensors(with_header_length({data, data + size}), "model"));
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (!message.starts_with("model: ") || message.find('\n') != message.npos) std::abort();
  }
  return 0;
}
