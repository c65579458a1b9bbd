// The program under mpirun, with every process on this machine.
#include "pomona/store/safetensors.hpp"
#include "support/distance.hpp"
#include "trainings.hpp"

namespace pomona::test {
namespace {

const std::string two_processes = "OMP_NUM_THREADS=1 " POMONA_MPIRUN;

doctest::skip needs_mpi() { return doctest::skip(std::string_view(POMONA_MPIRUN).empty()); }

std::vector<float> values_in(const Path& file) {
  std::vector<float> all;
  for (const auto& [name, tensor] : read_tensors(file).tensors)
    all.insert(all.end(), tensor.values.begin(), tensor.values.end());
  return all;
}

TEST_CASE_FIXTURE(Trainings, "two processes train and score as one does with their batches together" * needs_mpi()) {
  environment = two_processes;
  const auto first = json(train("atss-mobile") + "--steps 50 --batch 2 --lr 0.01 --val orchard/via.json --out first");
  environment.clear();
  CHECK(first["val"]["ap50"] > 0);
  CHECK(first["val"] == json("eval --data orchard/via.json --point-box 28 --weights first/model.safetensors"));

  TensorFile backbone;
  for (const auto& [name, tensor] : read_tensors(path() / "first/model.safetensors").tensors) {
    if (name.starts_with("backbone.")) backbone.tensors[name.substr(9)] = tensor;
  }
  write_tensors(path() / "backbone.safetensors", backbone);

  const std::string command =
      train("atss-mobile") + "--recipe paper --pretrained backbone.safetensors --size 64 --lr 1 --steps 6 ";
  const auto alone = json(command + "--batch 4 --out alone");
  environment = two_processes;
  const auto together = json(command + "--batch 2 --out together");
  const double gap = largest_difference(values_in(path() / "together/model.safetensors"),
                                        values_in(path() / "alone/model.safetensors"));
  CHECK(gap <= 1e-5);
  CHECK(std::abs(together["loss"].get<double>() - alone["loss"].get<double>()) <= 1e-5);

  environment.clear();
  check_refused(command + "--batch 2 --out together --resume", "processes changed from 2 to 1");
}

TEST_CASE_FIXTURE(Trainings, "a dead process ends the job, which resumes to the same bytes" * needs_mpi()) {
  const std::string command = train("tree-part-small") + "--batch 2 --steps 8 --val trees --resume --out ";
  environment = two_processes;
  const auto unbroken = json(command + "unbroken");

  write("note_id", "echo $$ >id$OMPI_COMM_WORLD_RANK$PMI_RANK; exec \"$@\"");
  environment += " sh note_id";
  Child job = start(command + "broken --checkpoint-every 0");
  await_step(job, "broken", 2);
  REQUIRE(kill(std::stoi(read("id1")), SIGKILL) == 0);
  CHECK(job.end_with(0) != 0);
  CHECK(json(command + "broken")["resumed_from"] > 0);
  check_same_files("broken", "unbroken");

  // Only the first process meets this error.
  const Result refused = run(train("tree-part-small") + "--out broken");
  CHECK(refused.status == 1);
  CHECK(refused.errors.find("model.safetensors exists") != std::string::npos);

  environment.clear();
  CHECK(unbroken["val"] == json("eval --data trees --weights unbroken/model.safetensors"));
}

}  // namespace
}  // namespace pomona::test
