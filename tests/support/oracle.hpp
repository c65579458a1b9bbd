// The inputs that the scripts in tests/oracle gave their models, made again from the same formulas, beside its answers.
#pragma once

#include <cstdlib>

#include "pomona/store/weights.hpp"
#include "pomona/train/trainer.hpp"

namespace pomona::test {

inline StoredTensor formula_weight(const std::string& name, const std::vector<Index>& shape, double centre,
                                   double spread) {
  const Index count = Parameter{name, shape}.size();
  Random random = Random(0).fork(name);
  StoredTensor tensor{shape, std::vector<float>(count)};
  for (float& value : tensor.values) value = static_cast<float>(centre + spread * (2 * random.uniform() - 1));
  return tensor;
}

inline Image formula_photo(Extent size) {
  Image image = Image::black(size);
  Random noise = Random(0).fork("noise");
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        const int block = y / 24 * 53 + x / 20 * 97 + c * 31;
        image.pixel(y, x)[c] = static_cast<std::uint8_t>(block * block % 192 + (noise.bits() >> 58));
      }
    }
  }
  return image;
}

/// A count sketch of a parameter-shaped tensor, taken in PyTorch's order.
inline std::vector<double> sketch(const std::vector<float>& values) {
  std::vector<double> buckets(32);
  Random random = Random(0).fork("sketch");
  for (const double value : values) {
    const std::uint64_t bits = random.bits();
    buckets[bits % buckets.size()] += bits >> 63 ? -value : value;
  }
  return buckets;
}

struct Oracle {
  TensorFile answers;
  nlohmann::json inputs;

  explicit Oracle(const std::string& name) {
    const char* full = std::getenv("POMONA_FULL_ORACLE");
    answers = read_tensors(Path(full ? full : POMONA_FIXTURES) / (name + ".safetensors"));
    inputs = nlohmann::json::parse(answers.metadata.at("inputs"));
  }

  const std::vector<float>& operator[](const std::string& name) const { return answers.tensors.at(name).values; }

  TensorFile weights() const {
    TensorFile file{"formula"};
    for (const auto& [name, range] : inputs["weights"].items()) {
      file.tensors[name] = formula_weight(name, range[0], range[1], range[2]);
    }
    return file;
  }

  ObjectBatch training_batch() const {
    ObjectBatch batch;
    for (const auto& photo : inputs["training_photos"]) {
      batch.images.push_back(formula_photo({photo[0], photo[1]}));
      std::vector<Target>& targets = batch.labels.emplace_back();
      for (const auto& row : photo[2]) targets.push_back({{row[0], row[1], row[2], row[3]}, row[4]});
    }
    return batch;
  }
};

}  // namespace pomona::test
