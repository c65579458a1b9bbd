#include "kernels/ladders.hpp"

#include "kernels/detection_values.hpp"
#include "ladders/set_up.hpp"

namespace bench {
namespace {

using ladders::Workbench;

ladders::Convolution convolution_job(Workbench& gpu, const Problem& p) {
  return ladders::set_up_convolution(gpu, p.geometry(), drawn<Bf16>("x", p.input().elements()),
                                     drawn<float>("layer.weight", cuda::filter_size(p.geometry())));
}

ladders::Depthwise depthwise_job(Workbench& gpu, const Problem& p) {
  return ladders::set_up_depthwise(gpu, p.geometry(), drawn<Bf16>("x", p.input().elements()),
                                   drawn<float>("layer.weight", p.geometry().patch_size()));
}

ladders::Attention attention_job(Workbench& gpu, const Problem& p) {
  return ladders::set_up_attention(gpu, p.input(), drawn<Bf16>("x", p.input().elements()),
                                   drawn<Bf16>("logits", Index{p.batch} * p.channels),
                                   drawn<float>("layer.weight", p.channels));
}

ladders::FocalLoss focal_loss_job(Workbench& gpu, const Problem& p) {
  return ladders::set_up_focal_loss(gpu, p.input(), drawn<float>("x", p.input().elements()), drawn_targets(p));
}

ladders::Assignment assignment_job(Workbench& gpu, const Problem& p) {
  const Scene scene(p);
  return ladders::set_up_assignment(gpu, scene.grid, scene.objects, scene.counts, std::vector(p.batch, scene.photo));
}

/// For both kinds of convolution.
std::vector<float> result_of(const Workbench& gpu, const auto& job) {
  return widened(gpu.read(job.output, job.geometry.output.elements()));
}

std::vector<float> result_of(const Workbench& gpu, const ladders::Attention& job) {
  return widened(gpu.read(job.y, job.shape.elements()));
}

std::vector<float> result_of(const Workbench& gpu, const ladders::FocalLoss& job) { return gpu.read(job.loss, 1); }

std::vector<float> result_of(const Workbench& gpu, const ladders::Assignment& job) {
  return owners(gpu.read(job.targets, job.grid.cells.pixels()));
}

template <class Job>
void add_ladder(std::vector<Contender>& rungs, const Cuda& device, Family family,
                Job (*job_for)(Workbench&, const Problem&)) {
  const auto covers = [family](const Problem& problem) {
    if constexpr (requires { Job::suits(problem.geometry()); }) {
      if (!Job::suits(problem.geometry())) return false;
    }
    return problem.family == family;
  };
  for (const ladders::Rung<Job>& rung : Job::ladder()) {
    const auto set_up = [=](const Problem& problem) {
      const auto gpu = std::make_shared<Workbench>(device);
      const Job job = job_for(*gpu, problem);
      rung.prepare(*gpu, job);
      return Instance{[=] { gpu->run(); }, [=] { return Results{{"y", result_of(*gpu, job)}}; }};
    };
    rungs.push_back({rung.name, set_up, covers});
  }
}

}  // namespace

std::vector<Contender> rungs_on(const Cuda& device) {
  std::vector<Contender> rungs;
  add_ladder(rungs, device, Family::conv, convolution_job);
  add_ladder(rungs, device, Family::depthwise, depthwise_job);
  add_ladder(rungs, device, Family::gates, attention_job);
  add_ladder(rungs, device, Family::focal, focal_loss_job);
  add_ladder(rungs, device, Family::assign, assignment_job);
  return rungs;
}

}  // namespace bench
