// `pomona corrupt`, run as a user runs it.
#include "pomona/data/corrupt.hpp"

#include <doctest/doctest.h>

#include "support/program.hpp"

namespace pomona::test {
namespace {

struct PhotosToCorrupt : Program {
  PhotosToCorrupt() {
    std::uint8_t grey = 0;
    for (const char* name : {"row1/a.jpg", "row1/a.png", "row2/a.jpg"}) {
      Image photo = Image::black({40, 48});
      grey += 60;
      fill(photo, {5, 5, 30, 30}, {grey, grey, 0});
      write_image(path() / "photos" / name, photo);
    }
  }

  const std::string fog = " --corruption fog --severity 2";
};

TEST_CASE_FIXTURE(PhotosToCorrupt, "each photo gets its own copy, with the library's very pixels") {
  const auto result = json("corrupt photos photos/row2/a.jpg --seed 5 --out out" + fog);
  CHECK(result["images"] == 3);
  CHECK(find_photos({path() / "out"}) ==
        std::vector{path() / "out/row1/a.jpg.png", path() / "out/row1/a.png.png", path() / "out/row2/a.png"});
  const Corruption corruption("fog", {.severity = 2, .seed = 5});
  for (const auto& copy : result["copies"]) {
    CHECK(read_image(path() / copy["copy"].get<std::string>()) ==
          corruption(read_image(path() / "photos" / copy["image"].get<std::string>())));
  }
}

TEST_CASE_FIXTURE(PhotosToCorrupt, "corrupt never overwrites an input") {
  const std::string before = read("photos/row1/a.png");
  std::filesystem::create_directory_symlink("photos/row1", path() / "link");
  check_refused("corrupt photos/row1/a.png --out link" + fog, "would overwrite the input");
  check_refused("corrupt photos/row2 --corruption frost --severity 1 --frost-texture link/a.png --out photos/row1",
                "would overwrite the input");
  CHECK(read("photos/row1/a.png") == before);
}

TEST_CASE_FIXTURE(PhotosToCorrupt, "photos that cannot be corrupted fail the run, and the rest are written") {
  write("photos/row1/0.jpg", "not a photo");
  write_image(path() / "photos/row1/1.png", Image::black({8, 8}));
  const Result result = run("corrupt photos --out out" + fog);
  CHECK(result.status == 1);
  CHECK(result.errors.find("0.jpg: not a JPEG") != std::string::npos);
  CHECK(result.errors.find("1.png: a photo of 8x8 is too small") != std::string::npos);
  CHECK(find_photos({path() / "out"}).size() == 3);
}

TEST_CASE_FIXTURE(PhotosToCorrupt, "corrupt says which frost it used, and refuses what it does not know") {
  const std::string frost = "corrupt photos --corruption frost --severity 1 --out out";
  CHECK(run(frost).output.find("(texture: drawn)") != std::string::npos);
  CHECK(json(frost + " --frost-texture photos/row2/a.jpg")["frost_texture"] == "photos/row2/a.jpg");
  check_refused("corrupt photos --corruption rain --severity 1 --out out", "choose from");
  check_refused("corrupt photos --corruption fog --severity 6 --out out", "from 1 to 5");
}

}  // namespace
}  // namespace pomona::test
