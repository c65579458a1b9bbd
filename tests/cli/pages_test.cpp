// `explain`, and the report of `train`, as a user runs them.
#include "pomona/data/drawn_orchard.hpp"
#include "support/hostile_text.hpp"
#include "support/program.hpp"

namespace pomona::test {
namespace {

TEST_CASE_FIXTURE(Program, "explain shows the bundled model on the photo that is named") {
  draw_orchard(path() / "orchard", 2, {96, 96}, 1);
  const std::string command = "explain --data orchard/via.json --point-box 28 --size 96 --out page ";
  CHECK(json(command)["image"] == "tree0001.jpg");
  for (const char* name : {"tree0002.jpg", "tree0002", "./orchard/tree0002.jpg"})
    CHECK(json(command + "--image " + name)["image"] == "tree0002.jpg");
  CHECK(occurrences(read("page/index.html"), "The bundled apple model on tree0002.jpg") == 1);
  check_refused(command + "--image pear.jpg", "no photo named 'pear.jpg'");

  const auto explained = json("explain --out page --data " POMONA_FIXTURES "/cases/09_labelme_corner_order.json");
  CHECK(explained["objects"] == 3);
  CHECK(explained["assigner"] == "atss");
  CHECK(explained["counted"] == json("detect --out out " POMONA_FIXTURES "/cases/row1.jpg")["count"]);
}

TEST_CASE_FIXTURE(Program,
                  "a validation photo that cannot be read, or a report that cannot be written, loses no model") {
  draw_orchard(path() / "train", 4, {64, 64}, 1);
  draw_orchard(path() / "val", 1, {64, 64}, 2);
  const std::string command = "train --model atss-mobile --data train/via.json --point-box 28 --steps 20 --batch 2 ";
  CHECK(json(command + "--out plain")["report"] == "plain/report.html");
  CHECK(occurrences(read("plain/report.html"), "no validation photos") == 1);

  make_folder(path() / "blocked/report.html/inside");
  check_refused(command + "--out blocked", "the model is saved");
  // Only decoding finds a bad Huffman table.
  std::string photo = read("val/tree0001.jpg");
  photo.at(photo.find("\xFF\xC4") + 4) = '\x7F';
  write("val/tree0001.jpg", photo);
  check_refused(command + "--val val/via.json --out damaged", "tree0001.jpg");
  CHECK(occurrences(read("stderr.txt"), "no validation after step 20") == 1);
  for (const char* run : {"blocked", "damaged"})
    CHECK((read(Path(run) / "model.safetensors") == read("plain/model.safetensors")));
}

}  // namespace
}  // namespace pomona::test
