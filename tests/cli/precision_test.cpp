// `quantize` and `--precision`, as a user runs them.
#include <doctest/doctest.h>

#include "pomona/data/drawn_orchard.hpp"
#include "pomona/data/drawn_trees.hpp"
#include "support/program.hpp"

namespace pomona::test {
namespace {

TEST_CASE_FIXTURE(Program, "a detector trained in bf16 keeps its accuracy in fp32 and in int8") {
  draw_orchard(path() / "orchard", 12, {128, 128}, 1);
  const std::string data = " --data orchard/via.json --point-box 28";
  json("train --model atss-mobile --precision bf16 --size 128 --steps 150 --batch 4 --lr 0.003 --out run" + data);
  const std::string quantize = "quantize --weights run/model.safetensors" + data;
  const auto report = json(quantize + " --out int8/model.safetensors");
  const double before = report["before"]["ap50"];
  CHECK(before >= 0.8);
  CHECK(report["after"]["ap50"] >= before - 0.02);
  CHECK(3 * report["bytes"].get<std::size_t>() < file_size(path() / "run/model.safetensors"));

  const std::string eval = "eval --weights int8/model.safetensors" + data;
  CHECK(json(eval) == report["after"]);
  for (const char* precision : {"fp32", "bf16"})
    CHECK(json(eval + " --precision " + precision)["ap50"] >= before - 0.02);

  check_refused("eval --weights run/model.safetensors --precision int8" + data, "pomona quantize");
  check_refused("quantize --weights int8/model.safetensors --out twice.safetensors" + data, "already");
  check_refused(quantize + " --out run/model.safetensors", "would overwrite");
  check_refused(quantize + " --out run", "is a folder");
  check_refused("train --model atss-mobile --precision int8 --out other" + data, "--precision");
}

TEST_CASE_FIXTURE(Program, "a segmenter trained in bf16 keeps its accuracy in int8") {
  draw_trees(path() / "trees", 12, {64, 96}, 1);
  json("train --model tree-part-small --data trees --precision bf16 --steps 100 --lr 0.005 --out run");
  const auto report = json("quantize --weights run/model.safetensors --data trees --out int8.safetensors");
  CHECK(report["before"]["miou"] > 0.4);
  CHECK(report["after"]["miou"] >= report["before"]["miou"].get<double>() - 0.01);
}

TEST_CASE_FIXTURE(Program, "bench takes every precision") {
  const std::string workload = " --model atss-r18 --size 64 --repeats 1 --precision ";
  const auto in_fp32 = json("bench infer" + workload + "fp32");
  CHECK(json("bench infer" + workload + "int8")["gflop"] == in_fp32["gflop"]);
  CHECK(json("bench train --plan --batch 16" + workload + "bf16")["peak_mib"] <
        json("bench train --plan --batch 16" + workload + "fp32")["peak_mib"]);
  check_refused("bench train" + workload + "int8", "inference only");
}

}  // namespace
}  // namespace pomona::test
