// Times score_detections for scoring.py. Standard input holds the numbers of photos and classes, and then a line for
// each box: photo, x, y, width, height, class and score, which is negative for a labelled object.
#include <ctime>
#include <iomanip>
#include <iostream>

#include "pomona/eval/average_precision.hpp"

int main() try {
  using namespace pomona;
  std::size_t photos = 0, classes = 0;
  std::cin >> photos >> classes;
  Dataset dataset{.classes = std::vector<std::string>(classes), .photos = std::vector<Photo>(photos)};
  std::vector<std::vector<Detection>> detections(photos);
  for (std::size_t photo = 0; std::cin >> photo;) {
    double x = 0, y = 0, width = 0, height = 0;
    int label = 0;
    float score = 0;
    std::cin >> x >> y >> width >> height >> label >> score;
    const BasicBox<double> box{x, y, x + width, y + height};
    if (score < 0) {
      dataset.photos.at(photo).objects.push_back({.box = box, .label = label, .area = box.area()});
    } else {
      detections.at(photo).push_back({box.as<float>(), score, label});
    }
  }
  const std::clock_t start = std::clock();
  const DetectionScores scores = score_detections(dataset, detections);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << std::setprecision(12) << seconds << ' ' << scores.ap.value() << ' ' << scores.detection_limit << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
