// Whole runs of a tiny network: stopping, resuming, and what is refused.
#include <doctest/doctest.h>

#include "pomona/train/run_steps.hpp"
#include "support/distance.hpp"
#include "support/temporary_folder.hpp"
#include "tiny_net.hpp"

namespace pomona::test {
namespace {

using doctest::Contains;

struct TinyRun : TemporaryFolder {
  /// Each setting is spelt out, so that the stored checkpoint outlasts a change of defaults.
  Recipe recipe{.steps = 6,
                .epochs = 12,
                .batch = 2,
                .size = 0,
                .tile = {},
                .seed = 3,
                .optimizer = {Optimizer::Rule::adamw, 0.05, 0},
                .learning_rate = 0.05,
                .decay = Recipe::Decay::cosine,
                .warmup_steps = 2,
                .warmup_start = 0.1,
                .averaging = 0.9,
                .augmentation = {}};
  MaskDataset dataset{{"leaf", "fruit"}, std::vector(5, MaskedPhoto{.size = {8, 8}, .pixel_counts = {32, 32}})};
  RunOptions options{.checkpoint = path() / "checkpoint.safetensors", .resume = true};
  std::vector<StepReport> reports;
  TinyNet net;

  /// Returns the model's values.
  std::vector<float> run(Index stop_after = 0) {
    reports.clear();
    options.on_step = [&](const StepReport& report) { reports.push_back(report); };
    options.should_stop = [&] { return std::ssize(reports) == stop_after; };
    net = {};
    training::prepare(net, dataset.classes, recipe);
    const auto load = [](int photo, Random random) { return red_noise(random.fork(photo)); };
    training::run_steps(net, Reference<float>{}, recipe, dataset, std::vector(5, Extent{8, 8}), load, options);
    return all_values(net.parameters);
  }

  std::vector<double> losses() const {
    std::vector<double> all;
    for (const StepReport& report : reports) all.push_back(report.total_loss());
    return all;
  }

  /// The score is the model's first weight.
  void validate_on(const std::vector<Index>& pixels, const std::string& fingerprint = "these") {
    options.validation = {fingerprint, [=] { return pixels; },
                          [this](const std::vector<std::size_t>& /*photos*/) {
                            return Scores{{"weight", all_values(net.parameters)[0]}};
                          }};
  }

  std::map<Index, Scores> curve() const {
    std::map<Index, Scores> points;
    for (const StepReport& report : reports) {
      if (!report.validation.empty()) points[report.step] = report.validation;
    }
    return points;
  }

  std::string saved() const { return read_file(options.checkpoint, 1 << 20); }
};

TEST_CASE("a run that is stopped at random steps ends as an unbroken one does") {
  Random random(1);
  for (const auto rule : {Optimizer::Rule::sgd, Optimizer::Rule::adam, Optimizer::Rule::adamw}) {
    TinyRun unbroken, broken;
    unbroken.recipe.optimizer.rule = rule;
    unbroken.recipe.averaging = rule == Optimizer::Rule::adam ? 0 : 0.9;
    broken.recipe = unbroken.recipe;
    const std::vector<float> expected = unbroken.run();
    for (int stop = 1 + random.below(3); stop <= 6; stop += 1 + random.below(3))
      CHECK_THROWS_AS(broken.run(stop), Stopped);
    CHECK(broken.run() == expected);
    CHECK(broken.losses() == unbroken.losses());
    CHECK(broken.saved() == unbroken.saved());
    CHECK(broken.run() == expected);
    CHECK(std::ranges::count(broken.reports, true, &StepReport::restored) == 6);
  }
}

TEST_CASE("validation changes no weight, and its curve outlasts a stop, though not a change of photos") {
  const std::vector<float> expected = TinyRun().run();
  TinyRun unbroken, broken;
  unbroken.validate_on({100, 240});
  broken.validate_on({100, 240});
  CHECK(unbroken.run() == expected);
  REQUIRE(unbroken.curve().size() == 3);
  CHECK(unbroken.curve().at(6).at("weight") == expected[0]);
  CHECK(unbroken.curve().at(2) != unbroken.curve().at(6));
  for (const int stop : {2, 3, 5}) CHECK_THROWS_AS(broken.run(stop), Stopped);
  CHECK(broken.run() == expected);
  CHECK(broken.curve() == unbroken.curve());
  CHECK(broken.saved() == unbroken.saved());

  broken.validate_on({100, 240}, "others");
  CHECK(broken.run() == expected);
  CHECK(broken.curve().empty());
}

TEST_CASE_FIXTURE(TinyRun, "a validation that fails is reported, and the run goes on") {
  validate_on({100});
  options.validation->score = [](const std::vector<std::size_t>& /*photos*/) -> Scores { fail("a bad photo"); };
  CHECK(run() == TinyRun().run());
  CHECK(curve().empty());
  CHECK(reports.back().validation_error == "a bad photo");
}

TEST_CASE("validation keeps within its share of a run's pixels, and uses what it has") {
  struct {
    void store() {}
  } trainer;
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Index> pixels(1 + random.below(300));
    std::ranges::generate(pixels, [&] { return 1000 + random.below(1000); });
    Index seen = 0;
    const auto score = [&](const std::vector<std::size_t>& photos) {
      for (const std::size_t photo : photos) seen += pixels.at(photo);
      return Scores{{"ap", 0}};
    };
    const RunOptions options{.validation = Validation{"", [&] { return pixels; }, score}};
    const Index steps = 1 + random.below(500), pixels_a_step = 1 << random.below(18);
    const training::Validator validator(options, steps, pixels_a_step);
    RunHistory history;
    for (Index step = 0; step < steps; ++step) validator.score_if_due(step, trainer, history);
    CHECK(16 * seen <= steps * pixels_a_step);
    CHECK(history.scores.size() <= 20);
    if (steps >= 4 && steps * pixels_a_step > 2'000'000) CHECK(history.scores.size() >= 4);
    if (seen > 0) CHECK(history.scores.contains(steps - 1));
  }
}

TEST_CASE_FIXTURE(TinyRun, "the stored checkpoint of format 1 resumes, though settings have been added since") {
  const std::vector<float> expected = run();
  const std::vector<double> expected_losses = losses();
  write(options.checkpoint, read_file(Path(POMONA_FIXTURES) / "checkpoint_v1.safetensors", 1 << 20));
  // Another machine wrote it, so the last bits may differ.
  CHECK(largest_difference(run(), expected) <= 1e-4);
  CHECK(largest_difference(losses(), expected_losses) <= 1e-5);
  CHECK(std::ranges::count(reports, true, &StepReport::restored) == 3);
}

TEST_CASE_FIXTURE(TinyRun, "another run's checkpoint is refused by name, and left alone") {
  const Path photo = dataset.photos[4].path = write("photo.jpg", "pixels");
  CHECK_THROWS_WITH(run(3), "stopped after step 3 of 6");
  const std::string before = saved();
  const auto check_refused = [&](auto& setting, auto changed, const char* message) {
    const auto original = std::exchange(setting, changed);
    CHECK_THROWS_WITH(run(), Contains(message));
    setting = original;
  };
  check_refused(recipe.batch, 3, "run: batch changed from 2 to 3");
  check_refused(recipe.tile, 64, "run: tile changed from unset to 64");
  check_refused(recipe.learning_rate, 0.050000001, "run: learning_rate changed from 0.05 to 0.050000001");
  check_refused(recipe.optimizer.weight_decay, 0.5, "run: optimizer.weight_decay changed");
  check_refused(recipe.augmentation.zoom, 2, "zoom changed from 1.0 to 2.0");
  check_refused(dataset.classes[1], "guava", "run: classes changed");
  check_refused(dataset.photos[2].pixel_counts[0], 31, "run: labels changed");
  check_refused(dataset.photos[4].path, write("edited.jpg", "pixelz"), "run: photos changed");
  check_refused(options.resume, false, "holds an earlier run");
  CHECK(saved() == before);

  dataset.photos[4].path = write("moved/photo.jpg", "pixels");
  CHECK_NOTHROW(run());
}

TEST_CASE_FIXTURE(TinyRun, "a damaged or newer checkpoint is refused") {
  CHECK_THROWS_AS(run(3), Stopped);
  const std::string whole = saved();
  const auto check_refused = [&](const std::string& bytes, const char* message) {
    write(options.checkpoint, bytes);
    CHECK_THROWS_WITH(run(), Contains(message));
  };
  check_refused(whole.substr(0, whole.size() - 4), "checkpoint.safetensors");
  std::string changed = whole;
  changed[changed.size() - 4] ^= 1;
  check_refused(changed, "its checksum is wrong");
  changed = whole;
  const std::string version = R"("pomona_checkpoint":"1)";
  changed[changed.find(version) + version.size() - 1] = '2';
  check_refused(changed, "is in format 2");
}

TEST_CASE_FIXTURE(TinyRun, "a full disk is an error, and the last checkpoint stays whole") {
  const std::vector<float> expected = TinyRun().run();
  options.checkpoint_seconds = 0;
  CHECK_THROWS_AS(run(3), Stopped);
  create_symlink("/dev/full", path() / "checkpoint.safetensors.new.partial");
  CHECK_THROWS_WITH(run(), Contains("No space left on device"));
  CHECK(std::distance(std::filesystem::directory_iterator(path()), {}) == 1);
  CHECK(run() == expected);
  CHECK(std::ranges::count(reports, true, &StepReport::restored) == 3);
}

TEST_CASE_FIXTURE(TinyRun, "a run that diverges keeps the checkpoint of its last good step") {
  options.checkpoint_seconds = 0;
  recipe.learning_rate = 1e30;
  CHECK_THROWS_WITH(run(), Contains("diverged at step 2"));
  const std::string before = saved();
  CHECK_THROWS_WITH(run(), Contains("diverged at step 2"));
  CHECK(reports.at(0).restored);
  CHECK(saved() == before);
}

TEST_CASE("free memory is the least that the machine, the control groups and the limits leave") {
  const TemporaryFolder root;
  constexpr std::size_t gib = 1 << 30;
  root.write("proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   16777216 kB\n");
  CHECK(cpu::free_memory(1, root.path()) == 16 * gib);

  root.write("proc/self/cgroup", "4:memory:/old\n0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", text(12 * gib));
  root.write("sys/fs/cgroup/jobs/memory.current", text(7 * gib));
  root.write("sys/fs/cgroup/jobs/memory.stat", text("inactive_file ", 2 * gib, "\nactive_file ", gib));
  CHECK(cpu::free_memory(1, root.path()) == 8 * gib);
  CHECK(cpu::free_memory(2, root.path()) == 4 * gib);

  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", text(3 * gib));
  CHECK(cpu::free_memory(1, root.path()) == 3 * gib);

  root.write("proc/self/limits", text("Max data size  unlimited  unlimited\nMax address space  ", 2 * gib, "  0"));
  root.write("proc/self/status", "VmSize:\t 1048576 kB\n");
  CHECK(cpu::free_memory(1, root.path()) < gib);
}

}  // namespace
}  // namespace pomona::test
