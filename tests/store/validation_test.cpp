// Each way in which a model file can be wrong is refused by its cause.
#include <doctest/doctest.h>

#include "pomona/models/atss.hpp"
#include "pomona/store/model_file.hpp"

namespace pomona::test {
namespace {

TEST_CASE("a safetensors header must describe its data exactly") {
  const auto check = [](const std::string& header, const char* cause) {
    const std::uint64_t length = header.size();
    const std::string bytes = std::string(reinterpret_cast<const char*>(&length), 8) + header + "12345678";
    CHECK_THROWS_WITH_AS(parse_tensors(bytes, "file"), doctest::Contains(cause), Error);
  };
  const auto entry = [](const char* name, const char* shape, const char* offsets, const char* type = "F32") {
    return text('"', name, R"(":{"dtype":")", type, R"(","shape":)", shape, R"(,"data_offsets":)", offsets, '}');
  };
  check('{' + entry("a", "[2]", "[0,8]") + ',' + entry("b", "[1]", "[4,8]") + '}', "file: b: it overlaps");
  check('{' + entry("a", "[1]", "[4,8]") + '}', "before it belong to no tensor");
  check('{' + entry("a", "[1]", "[0,4]") + '}', "last 4 bytes belong to no tensor");
  check('{' + entry("a", "[2]", "[8,0]") + '}', "ends before it begins");
  check('{' + entry("a", "[2]", "[-8,0]") + '}', "-8 is out of range");
  check('{' + entry("a", "[2]", "[0,8,8]") + '}', "a list of 2");
  check('{' + entry("a", "[2.5]", "[0,8]") + '}', "whole number");
  check('{' + entry("a", "[-1,-2]", "[0,8]") + '}', "shape does not match");
  check('{' + entry("a", "[4611686018427387904,4,2]", "[0,8]") + '}', "shape does not match");
  check('{' + entry("a\\nb", "[8]", "[0,8]", "U8") + '}', "file: a?b: its type U8");
  check(R"({"a":7})", "file: a: ");
  check(R"({"__metadata__":{"kind":7}})", "header is damaged");
  check("[]", "not a JSON object");
}

TEST_CASE("a model's description and values are checked before use") {
  const TensorFile whole = read_tensors(POMONA_FIXTURES "/format_1/detector.safetensors");
  const auto check = [&](const char* key, const std::string& value, const char* cause) {
    TensorFile file = whole;
    file.metadata[key] = value;
    CHECK_THROWS_WITH_AS(load<AtssResNet>(file), doctest::Contains(cause), Error);
  };
  check("pomona_format", "2", "in format 2, and this pomona reads format 1");
  check("architecture", R"({"backbone":{"depth":4294967314}})", "backbone: depth: 4294967314 is out of range");
  check("architecture", R"({"neck":{"width":1e300}})", "neck: width: expected a whole number");
  check("architecture", R"({"neck":{"colour":1}})", "does not know the field colour");
  check("architecture", R"({"neck":[]})", "neck: expected an object");
  check("settings", R"({"count_threshold":1e300})", "count_threshold: 1e+300 is out of range");
  check("settings", R"({"classes":["one"]})", "1 class names for 2 classes");
  check("settings", std::string(100'000, '['), "limit of 32 levels");

  for (const float value : {-1.0F, INFINITY}) {
    TensorFile file = whole;
    file.tensors.at("backbone.bn1.running_var").values[0] = value;
    CHECK_THROWS_WITH_AS(load<AtssResNet>(file), doctest::Contains("backbone.bn1.running_var holds"), Error);
  }
}

}  // namespace
}  // namespace pomona::test
