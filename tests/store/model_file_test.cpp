// Model files, and weights from other projects.
#include "pomona/store/model_file.hpp"

#include <doctest/doctest.h>

#include "pomona/models/atss.hpp"
#include "pomona/models/fsaf.hpp"
#include "pomona/models/rcnn.hpp"
#include "pomona/models/retinanet.hpp"
#include "pomona/store/published_weights.hpp"
#include "support/distance.hpp"
#include "support/temporary_folder.hpp"

namespace pomona::test {
namespace {

AtssResNet narrow_net(int depth = 18) {
  AtssResNet net{{.depth = depth, .width = 2}, {.width = 4}, {.classes = 2, .tower_depth = 1, .norm_groups = 2}};
  net.parameters.initialize(1);
  return net;
}

std::string with_header(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

TensorFile backbone_of(const Parameters& parameters) {
  TensorFile file = as_tensors(parameters);
  file.source = "file";
  published::discard(file, {"neck.", "bbox_head."});
  published::rename_prefix(file, "backbone.", "");
  return file;
}

TEST_CASE("models have the published numbers of parameters") {
  CHECK(atss_r50(80).parameters.weight_count() == 32'295'322);
  CHECK(atss_r50(1).parameters.weight_count() == 32'113'227);
  CHECK(atss_r18(1).parameters.weight_count() == 19'093'579);
  CHECK(retinanet_r50(80).parameters.weight_count() == 37'968'692);
  CHECK(retinanet_r50(1).parameters.weight_count() == 36'329'837);
  CHECK(fsaf_r50(80).parameters.weight_count() == 36'419'732);
  CHECK(fsaf_r50(1).parameters.weight_count() == 36'237'637);
  CHECK(faster_rcnn_r50(80).parameters.weight_count() == 41'753'056);
  CHECK(faster_rcnn_r50(1).parameters.weight_count() == 41'348'181);
  CHECK(cascade_rcnn_r50(80).parameters.weight_count() == 69'394'766);
  CHECK(cascade_rcnn_r50(1).parameters.weight_count() == 69'151'841);
  CHECK(libra_rcnn_r50(80).parameters.weight_count() == 42'016'224);
  CHECK(libra_rcnn_r50(1).parameters.weight_count() == 41'611'349);
  CHECK(hrnet_w18(80).parameters.weight_count() == 27'482'676);
  CHECK(hrnet_w18(1).parameters.weight_count() == 27'077'801);
  CHECK(hrnet_w32(80).parameters.weight_count() == 47'279'712);
  CHECK(hrnet_w32(1).parameters.weight_count() == 46'874'837);
  for (const bool large : {false, true}) {
    Parameters parameters;
    const MobileNetV3 backbone({parameters, "backbone"}, {large});
    CHECK(parameters.weight_count() == (large ? 2'816'432 : 870'560));
  }
  AtssResNet net = atss_r50(1);
  freeze_as_paper(net);
  Index frozen = 0;
  for (const Parameter& parameter : net.parameters)
    frozen += parameter.frozen && parameter.role == Role::weight ? parameter.size() : 0;
  CHECK(frozen == 225'344);
}

TEST_CASE_FIXTURE(TemporaryFolder, "a saved model opens whole") {
  AtssResNet net = narrow_net();
  net.settings = {{"apple", "pêche"}, {96, 200, true}, {0.1, 0.5, 7, 9}, 0.41F, "credit"};
  save(net, path() / "model");
  const auto loaded = load<AtssResNet>(path() / "model");
  CHECK(model_file::to_json(loaded.settings) == model_file::to_json(net.settings));
  CHECK(model_file::to_json(loaded.config()) == model_file::to_json(net.config()));
  for (const ParameterId id : net.parameters.ids()) CHECK(loaded.parameters[id].values == net.parameters[id].values);
  CHECK_THROWS_WITH(load<AtssMobile>(path() / "model"), doctest::Contains("the model is atss/resnet/fpn, not"));
}

TEST_CASE_FIXTURE(TemporaryFolder, "a model loads from memory at any alignment, and keeps none of it") {
  save(narrow_net(), path() / "model");
  const std::string whole = read_file(path() / "model", 1 << 30);
  const auto net = [shifted = "x" + whole] { return load<AtssResNet>(std::as_bytes(std::span(shifted)).subspan(1)); }();
  save(net, path() / "again");
  CHECK(read_file(path() / "again", 1 << 30) == whole);
  CHECK_THROWS_WITH(load<AtssResNet>(std::span<const std::byte>()), "the model in memory: not a safetensors file");
}

TEST_CASE_FIXTURE(TemporaryFolder, "a damaged model file is an error that names it") {
  save(narrow_net(), path() / "model");
  const std::string whole = read_file(path() / "model", 1 << 30);
  const auto open = [](const std::string& bytes) {
    load<AtssResNet>(read_model_file(std::as_bytes(std::span(bytes)), "model"));
  };
  for (const std::size_t length : {std::size_t{9}, std::size_t{500}, whole.size() - 1}) {
    CHECK_THROWS_WITH(open(whole.substr(0, length)), doctest::Contains("cut off"));
  }
  CHECK_THROWS_WITH(open(""), "model: not a safetensors file");
  CHECK_THROWS_WITH(open("PK\3\4 a zipped pickle"), doctest::Contains(".pth"));
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(whole).replace(whole.find(from), to.size(), to);
  };
  CHECK_THROWS_WITH(open(changed(R"("pomona_format":"1")", R"("pomona_format":"7")")),
                    doctest::Contains("in format 7"));
  CHECK_THROWS_WITH(open(changed(R"(depth\":18)", R"(depth\":19)")), doctest::Contains("not 19"));
  CHECK_THROWS_WITH(open(whole.substr(0, whole.size() - 4) + "\xff\xff\xff\xff"), doctest::Contains("NaN"));

  Random random(5);
  int refused = 0;
  for (int trial = 0; trial < 40; ++trial) {
    std::string bytes = whole;
    bytes[random.below(trial % 2 == 0 ? 700 : 10'000)] = "0919-\"{]e"[random.below(9)];
    try {
      open(bytes);
    } catch (const Error& error) {
      refused += std::string_view(error.what()).starts_with("model: ") ? 1 : -100;
    }
  }
  CHECK(refused >= 30);
}

TEST_CASE_FIXTURE(TemporaryFolder, "a two-stage model opens whole, and tells its classes as a bare state dict") {
  Rcnn<ResNet> net{{.depth = 18, .width = 2}, rcnn_fpn(3), {.classes = 4, .cascade = true, .hidden = 5}};
  net.parameters.initialize(0);
  save(net, path() / "model");
  const auto loaded = load<Rcnn<ResNet>>(path() / "model");
  for (const ParameterId id : net.parameters.ids()) CHECK(loaded.parameters[id].values == net.parameters[id].values);
  CHECK(mmdetection_classes(as_tensors(net.parameters)) == 4);
  RetinaNet<ResNet> retina{{.depth = 18, .width = 2}, {3}, {.classes = 7}};
  retina.parameters.initialize(0);
  CHECK(mmdetection_classes(as_tensors(retina.parameters)) == 7);
}

TEST_CASE("half, bfloat16 and double tensors are read") {
  const auto values = [](const char* type, int count, const std::string& data) {
    const std::string header =
        text(R"({"t":{"dtype":")", type, R"(","shape":[)", count, R"(],"data_offsets":[0,)", data.size(), "]}}");
    return parse_tensors(with_header(header, data), "file").tensors.at("t").values;
  };
  using namespace std::string_literals;
  CHECK(values("F16", 3, "\x00\x3c\x00\xc1\x01\x00"s) == std::vector{1.0F, -2.5F, 0x1p-24F});
  CHECK(values("BF16", 1, "\x20\xc0") == std::vector{-2.5F});
  CHECK(values("F64", 1, "\0\0\0\0\0\0\xf8\x3f"s) == std::vector{1.5F});
  CHECK_THROWS_WITH(values("F32", 2, "1234"), "file: t: its shape does not match its size");
}

TEST_CASE("a pretrained backbone must be exactly the model's") {
  AtssResNet net{narrow_net().config()};
  TensorFile file = backbone_of(narrow_net().parameters);
  file.tensors["fc.weight"] = file.tensors["bn1.num_batches_tracked"] = {{}, {1}};
  load_pretrained(net, file);
  for (const Parameter& parameter : net.parameters) CHECK(parameter.values.empty() != parameter.within("backbone"));

  CHECK_THROWS_WITH(load_pretrained(net, backbone_of(narrow_net(34).parameters)),
                    doctest::Contains("no place for layer1.2"));
  file.tensors["conv1.weight"].dimensions = {2, 7, 7, 3};
  CHECK_THROWS_WITH(load_pretrained(net, file),
                    "file: the tensor conv1.weight has the shape [2,7,7,3], but the model needs [2,3,7,7]");
  file.tensors.erase("conv1.weight");
  CHECK_THROWS_WITH(load_pretrained(net, file), doctest::Contains("conv1.weight is missing"));
}

TEST_CASE("a MobileNet takes the epsilon of its weights' source") {
  const auto weights =
      nlohmann::json::parse(read_tensors(POMONA_FIXTURES "/atss_mobile.safetensors").metadata["inputs"])["weights"];
  TensorFile torchvision;
  for (const auto& [name, range] : weights.items()) {
    const std::vector<Index> shape = range[0];
    if (name.starts_with("backbone."))
      torchvision.tensors[name.substr(9)] = {shape, std::vector<float>(Parameter{name, shape}.size())};
  }
  torchvision.tensors["features.12.0.weight"] = torchvision.tensors["classifier.0.bias"] = {};
  AtssMobile net = atss_mobile(1);
  load_pretrained(net, torchvision);
  CHECK(net.config().backbone.norm_epsilon == 1e-3);
  net.parameters.initialize(0);
  load_pretrained(net, backbone_of(net.parameters));
  CHECK(net.config().backbone.norm_epsilon == 1e-5);
}

TEST_CASE("an int8 file is under a third of the size, and gives back the same model") {
  const TemporaryFolder folder;
  const Path exact = folder.path() / "exact.safetensors", small = folder.path() / "small.safetensors";
  AtssMobile net = atss_mobile(1);
  net.settings.classes = {"apple"};
  net.parameters.initialize(0);
  save(net, exact);
  const std::string weight = "neck.fpn_convs.0.conv.weight";
  const std::vector<float> before = net.parameters[net.parameters.find(weight)].values;
  set_input_range(net.parameters, weight, -1, 2);
  int8_weights::round(net.parameters);
  CHECK(relative_error(net.parameters[net.parameters.find(weight)].values, before) <= 0.01);
  save(net, small);
  CHECK(3 * file_size(small) < file_size(exact));

  const auto loaded = load<AtssMobile>(small);
  REQUIRE(loaded.parameters.ids() == net.parameters.ids());
  for (const ParameterId id : net.parameters.ids()) {
    CHECK(relative_error(loaded.parameters[id].values, net.parameters[id].values) <= 2e-7);
  }

  const TensorFile file = read_tensors(small);
  const auto refuses = [&](const char* cause, const std::function<void(TensorFile&)>& damage) {
    TensorFile damaged = file;
    damage(damaged);
    CHECK_THROWS_WITH(load<AtssMobile>(damaged), doctest::Contains(cause));
  };
  refuses("one step for each output", [&](TensorFile& it) { it.tensors.erase(weight + ".scale"); });
  refuses("one step for each output", [&](TensorFile& it) { it.tensors[weight + ".scale"] = {{1}, {1}}; });
  refuses("infinities", [&](TensorFile& it) { it.tensors[weight + ".scale"].values[0] = INFINITY; });
  refuses("a lowest and a highest", [&](TensorFile& it) { it.tensors[weight + ".input_range"].values[0] = 3; });
  refuses("a lowest and a highest", [&](TensorFile& it) { it.tensors[weight + ".input_range"].values[1] = NAN; });
  AtssMobile blank = atss_mobile(1);
  CHECK_THROWS_WITH(load_weights(blank.parameters, file), doctest::Contains("8 bits"));
}

}  // namespace
}  // namespace pomona::test
