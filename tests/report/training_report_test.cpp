#include "pomona/core/random.hpp"
#include "pomona/data/labels/base64.hpp"
#include "pomona/report/detection_report.hpp"
#include "pomona/report/segmentation_report.hpp"
#include "support/hostile_text.hpp"

namespace pomona::test {
namespace {

Image dark_square() { return Image::black({64, 64}); }

std::string fact(const Assessment& assessment, const std::string& meaning) {
  const auto found = std::ranges::find(assessment.facts, meaning, &html::Fact::meaning);
  return found == assessment.facts.end() ? "" : found->value;
}

TEST_CASE("a page's base64 decodes to its bytes") {
  Random random(1);
  for (std::string bytes; bytes.size() < 20; bytes += static_cast<char>(random.bits())) {
    CHECK(labels::decode_base64(html::encode_base64(bytes)) == bytes);
    CHECK(html::encode_base64(bytes).size() % 4 == 0);
  }
}

TEST_CASE("a detector's report counts its mistakes, shows the worst photo first, and keeps names as text") {
  const BasicBox<double> left{0, 0, 20, 20}, right{30, 0, 50, 20}, crowd{0, 30, 60, 60};
  Dataset dataset{{"pear", hostile_name}};
  for (const std::string& name : {std::string("flawless"), std::string("one miss"), hostile_name})
    dataset.photos.push_back({"", name, {64, 64}, {{left, 0}, {right, 1}, {crowd, 0, true}}, {}, dark_square});
  const Box on_left = left.as<float>(), on_right = right.as<float>();
  const std::vector<std::vector<Detection>> found{{{on_left, 0.9F, 0}, {on_right, 0.9F, 1}, {{5, 35, 15, 45}, 0.9F, 0}},
                                                  {{on_left, 0.9F, 0}, {on_right, 0.2F, 1}},
                                                  {{on_left, 0.6F, 0}, {on_left, 0.8F, 0}, {on_right, 0.9F, 0}}};
  const Assessment assessment = assess(dataset, found, 0.5F);
  CHECK(fact(assessment, "precision") == "0.667");
  CHECK(fact(assessment, "recall") == "0.667");
  CHECK(fact(assessment, "AP50") == html::fixed(score_detections(dataset, found).ap50));

  TrainingReport report;
  report.add({1, 2, 0.1, {{"class_loss", 2}}});
  report.add({2, 2, 0.1, {{"class_loss", 1}}, false, {{"ap50", 0.5}}});
  const std::string page = report.page(hostile_name, assessment);
  check_stays_text(page, 0);
  CHECK(page.find("1 found, 1 missed, 2 false") < page.find("1 found, 1 missed, 0 false"));
  CHECK(page.find("1 found, 1 missed, 0 false") < page.find("flawless"));
  CHECK(occurrences(page, "<rect class=missed x=30 y=0 width=20 height=20>") == 2);
  CHECK(occurrences(page, "<rect class=wrong x=0 y=0 width=20 height=20><title>pear 0.60<") == 1);
  CHECK(occurrences(page, ">ap50</text>") == 1);
}

TEST_CASE("a segmenter's report gives each class's precision and recall, and its worst photo") {
  const auto left_columns = [](int count) {
    Mask mask = Mask::filled({64, 64});
    for (int y = 0; y < 64; ++y) std::fill_n(mask.pixel(y, 0), count, 1);
    return mask;
  };
  const MaskDataset dataset{{"leaf", hostile_name},
                            {{"", "flawless", {64, 64}, {}, dark_square, [&] { return left_columns(32); }},
                             {"", hostile_name, {64, 64}, {}, dark_square, [&] { return left_columns(16); }}}};
  const SegmentPhoto segmenter = [&](const Image& /*photo*/) { return left_columns(32); };
  const MaskScores scores = score_each_photo(segmenter, dataset);
  CHECK(scores.errors == std::vector{0.0, 0.25});
  const std::string page = TrainingReport().page("run", assess(dataset, scores, segmenter));
  check_stays_text(page, 0);
  CHECK(occurrences(page, "flawless") == 0);
  CHECK(occurrences(page, "<td>3,072</td><td>0.750<") == 1);
  CHECK(occurrences(page, "<td>5,120</td><td>1.000<") == 1);
}

}  // namespace
}  // namespace pomona::test
