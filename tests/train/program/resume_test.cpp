// The program, interrupted in each way that a long run may be.
#include <set>

#include "pomona/core/random.hpp"
#include "pomona/data/drawn_orchard.hpp"
#include "pomona/data/drawn_trees.hpp"
#include "trainings.hpp"

namespace pomona::test {

Trainings::Trainings() {
  draw_orchard(path() / "orchard", 7, {64, 64}, 1);
  draw_trees(path() / "trees", 7, {64, 64}, 1);
}

namespace {

TEST_CASE_FIXTURE(Trainings, "a run that is killed at random moments ends with the bytes of an unbroken one") {
  const char* asked = std::getenv("POMONA_KILLS");
  const int kills = asked ? std::stoi(asked) : 2;
  const int steps = 4 + kills;
  Random random(1);
  for (const std::string model : {"atss-mobile", "faster-rcnn-mobile", "tree-part-small"}) {
    INFO(model);
    const std::string command = text(train(model), "--batch 2 --averaging 0.9 --steps ", steps);
    const Path unbroken = model + "-1", broken = model + "-broken";
    for (const int threads : {1, 2}) {
      environment = text("OMP_NUM_THREADS=", threads);
      json(text(command, " --out ", model, '-', threads));
    }
    check_same_files(model + "-2", unbroken);

    const std::string resume = text(command, " --resume --out ", broken);
    int finished = 0;
    std::set<std::uintmax_t> checkpoints_seen;
    for (int killed = 0; killed < kills;) {
      environment = text("OMP_NUM_THREADS=", 1 + random.below(2));
      Child child = start(resume + (random.chance(0.85) ? " --checkpoint-every 0" : ""));
      // Either while it starts and reads its checkpoint, or soon after a new step.
      if (random.chance(0.7)) await_step(child, broken, std::min<Index>(logged_steps(broken) + 1, steps));
      sleep_for_ms(random.uniform(0, 300));
      const int status = child.end_with(SIGKILL);
      REQUIRE_MESSAGE((status == 0 || died_of(status, SIGKILL)), read("child.txt"));
      killed += status == 0 ? 0 : 1;
      // A checkpoint grows with each step.
      const Path checkpoint = path() / broken / "checkpoint.safetensors";
      if (status != 0 && exists(checkpoint)) checkpoints_seen.insert(file_size(checkpoint));
      if (killed < kills && logged_steps(broken) < steps) continue;
      json(resume);
      check_same_files(broken, unbroken);
      remove_all(path() / broken);
      ++finished;
    }
    if (asked)
      MESSAGE(kills, " kills over ", finished, " runs of ", steps, " steps, at ", checkpoints_seen.size(),
              " different checkpoints");
  }
}

TEST_CASE_FIXTURE(Trainings, "Ctrl-C and SIGTERM save a checkpoint, which only the same run may take up") {
  const std::string command = train("atss-mobile") + "--batch 2 --steps 100000 --out run ";
  for (const int signal : {SIGINT, SIGTERM}) {
    Child child = start(command + "--resume");
    await_step(child, "run", logged_steps("run") + 2);
    if (signal == SIGINT) check_refused(command + "--overwrite", "another run is training in this folder");
    CHECK(died_of(child.end_with(signal), signal));
    CHECK(read("child.txt").find(text("stopped after step ", logged_steps("run"), " of")) != std::string::npos);
    CHECK(exists(path() / "run/checkpoint.safetensors"));
  }
  const std::string log = read("run/log.csv");
  check_refused(command, "unfinished run");
  check_refused(command + "--resume --seed 1 --lr 0.5", "learning_rate changed from");
  check_refused(train("fsaf-mobile") + "--batch 2 --steps 100000 --out run --resume", "model changed");
  std::filesystem::copy(path() / "orchard/tree0001.jpg", path() / "orchard/tree0002.jpg",
                        std::filesystem::copy_options::overwrite_existing);
  check_refused(command + "--resume", "photos changed");
  CHECK(read("run/log.csv") == log);

  const std::string short_run = train("atss-mobile") + "--batch 2 --steps 1 --out run ";
  json(short_run + "--overwrite");
  CHECK(logged_steps("run") == 1);
  remove(path() / "run/checkpoint.safetensors");
  check_refused(short_run + "--resume", "no checkpoint to resume");
}

TEST_CASE_FIXTURE(Trainings, "a file that cannot grow is an error, and the model before it stays") {
  const std::string command = train("atss-mobile") + "--batch 2 --steps 1 --out run --overwrite";
  json(command);
  const std::string model = read("run/model.safetensors");
  environment = "ulimit -f 200 &&";
  check_refused(command + " --seed 1", "cannot write");
  CHECK((read("run/model.safetensors") == model));
}

TEST_CASE_FIXTURE(Trainings, "a batch that is too large for memory is refused, and the one that is advised fits") {
  const std::string command = train("atss-mobile") + "--size 256 --steps 1 --out run --batch ";
  // The check keeps addresses back for each core.
  environment = text("ulimit -v ", (500 + 216 * std::thread::hardware_concurrency()) << 10, " &&");
  check_refused(command + "4096", "would fit");
  const std::string message = lines("stderr.txt").back();
  const int advised = std::stoi(message.substr(message.rfind("a batch of ") + 11));
  check_refused(command + text(2 * advised), text("a batch of ", advised, " would fit"));
  json(command + text(advised));
}

}  // namespace
}  // namespace pomona::test
