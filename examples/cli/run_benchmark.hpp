// Times a model on random pixels that are already on the device. A training step is forward, assignment, losses,
// backward and SGD.
#pragma once

#include <chrono>

#include "benchmark.hpp"
#include "pomona/layers/conv.hpp"
#include "pomona/models/detection_net.hpp"
#include "pomona/ops/activation.hpp"
#include "pomona/train/trainer.hpp"

namespace cli {

using namespace pomona;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Backend>
double time_ms(Backend& backend, const std::function<void()>& work) {
  backend.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  backend.synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class G>
double median_run_ms(Plan<G>& plan, typename G::Backend& backend, int repeats) {
  const auto run = [&] { return time_ms(backend, [&] { plan.run(); }); };
  run();
  const double warm_ms = run();
  std::vector<double> times(repeats > 0 ? repeats : static_cast<int>(std::clamp(2000 / warm_ms, 5.0, 1000.0)));
  std::ranges::generate(times, run);
  return median(times);
}

/// The rates that this back end reaches on ideal work, which stand for the machine's ceilings.
struct Ceilings {
  double multiply_adds_per_ms;
  double bytes_per_ms;
};

template <class Backend>
Ceilings measure_ceilings(Backend backend) {
  using G = InferenceGraph<Backend>;
  Parameters parameters;
  const Conv wide({parameters, "wide"}, {.inputs = 1024, .outputs = 1024});
  parameters.initialize(0);
  Runtime runtime(parameters, backend, Mode::inference);
  const auto rates = [&](int rows, const auto& layer) -> Ceilings {
    G graph(parameters);
    const auto x = graph.input("x", Shape::matrix(rows, 1024));
    graph.keep(layer(x));
    Plan plan(std::move(graph), runtime);
    // Not zeros, which a processor multiplies faster.
    std::vector<typename G::Element> values(x.shape.elements());
    Random random(0);
    std::ranges::generate(values, [&] { return typename G::Element(static_cast<float>(random.uniform(-1, 1))); });
    plan.write(x, values);
    const double ms = median_run_ms(plan, backend, 5);
    const auto& step = plan.steps().front();
    return {static_cast<double>(step.multiply_adds) / ms, static_cast<double>(step.bytes_touched) / ms};
  };
  return {rates(16'896, wide).multiply_adds_per_ms, rates(65'536, relu<G>).bytes_per_ms};
}

/// A short step is repeated inside one capture, since starting it and waiting for it take a GPU longer than running it.
template <class Backend>
double step_ms(const Step<Backend>& step, Backend& backend) {
  const double once_ms = time_ms(backend, [&] { step.run(backend); });
  const int repeats = static_cast<int>(std::clamp(1 / once_ms, 1.0, 100.0));
  const auto replay = backend.capture([&] {
    for (int i = 0; i < repeats; ++i) step.run(backend);
  });
  std::vector<double> times(5);
  std::ranges::generate(times, [&] { return time_ms(backend, replay); });
  return median(times) / repeats;
}

template <class G>
std::vector<LayerTime> time_layers(Plan<G>& plan, typename G::Backend& backend) {
  const auto& steps = plan.steps();
  const Ceilings ceilings = measure_ceilings(backend);
  std::vector<LayerTime> layers;
  for (const auto& step : steps) {
    if (step.launches.empty()) continue;
    layers.push_back({step.name, step_ms(step, backend),
                      std::max(static_cast<double>(step.multiply_adds) / ceilings.multiply_adds_per_ms,
                               static_cast<double>(step.bytes_touched) / ceilings.bytes_per_ms)});
  }
  return layers;
}

inline void draw_labels(std::vector<Target>& objects, Extent size, int classes, Random& random) {
  const double side = std::min(size.width, size.height) / 6.4;
  while (objects.size() < 10) {
    const double x = random.uniform(0, size.width - side);
    const double y = random.uniform(0, size.height - side);
    objects.push_back({BasicBox<double>{x, y, x + side, y + side}.as<float>(), random.below(classes)});
  }
}

inline void draw_labels(Mask& mask, Extent size, int classes, Random& random) {
  mask = Mask::filled(size);
  std::ranges::generate(mask.labels, [&] { return random.below(classes); });
}

template <class Batch>
Batch random_batch(const Workload& workload, int classes) {
  Random random(0);
  Batch batch{std::vector(workload.batch, Image::black(workload.size))};
  for (Image& image : batch.images) {
    std::ranges::generate(image.rgb, [&] { return random.bits(); });
    draw_labels(batch.labels.emplace_back(), workload.size, classes, random);
  }
  return batch;
}

template <class G, class WriteInputs>
BenchmarkResult measure(G graph, Parameters& parameters, typename G::Backend backend, const Workload& workload,
                        const WriteInputs& write_inputs) {
  BenchmarkResult result{footprint(graph)};
  if (workload.plan_only) return result;
  parameters.initialize(0);
  Runtime runtime(parameters, backend, G::mode);
  Plan plan(std::move(graph), runtime);
  write_inputs(plan);
  result.median_ms = median_run_ms(plan, backend, workload.repeats);
  if (workload.layers) result.layers = time_layers(plan, backend);
  return result;
}

template <class Net, class Backend>
BenchmarkResult run_benchmark(Net& net, Backend backend, const Workload& workload) {
  const auto batch = random_batch<BatchFor<Net>>(workload, net.class_count());
  // Residual paths start switched off, and zeros cost a processor less power than real values do.
  for (Parameter& parameter : net.parameters) {
    if (parameter.dimensions.size() == 1 && parameter.name.ends_with(".weight"))
      parameter.initializer = init::constant(0.5);
  }
  if (!workload.training) {
    InferenceGraph<Backend> graph(net.parameters);
    const Photos photos(graph, workload.batch, workload.size.padded());
    if constexpr (SegmentationModel<Net>) {
      net.classes(photos);
    } else {
      net.record_benchmark(photos);
    }
    return measure(std::move(graph), net.parameters, backend, workload,
                   [&](auto& plan) { write_photos(plan, photos, batch.images); });
  }
  if constexpr (!SegmentationModel<Net>) {
    if (!workload.live_norm) freeze_as_paper(net);
  }
  TrainingGraph<Backend> graph(net.parameters);
  const RecordedLosses recorded(graph, net, batch);
  const auto settings = optimize(graph, {Optimizer::Rule::sgd, 1e-4});
  return measure(std::move(graph), net.parameters, backend, workload, [&](auto& plan) {
    recorded.write(plan, batch);
    plan.write(settings, std::vector{step_settings<typename Backend::Real>(0, 1e-6)});
  });
}

}  // namespace cli
