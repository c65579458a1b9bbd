// Checks each contender's results, times it, and sets the time against the machine's floor and the peers' times.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <utility>

#include "kernels/machine.hpp"
#include "pomona/core/error.hpp"

namespace bench {

class Contest {
 public:
  Contest(Machine machine, int repeats) : machine_(std::move(machine)), repeats_(repeats) {
    constexpr std::size_t copied = 1 << 29;  // Far more than any cache holds.
    const Instance product = machine_.contenders.front().set_up(machine_.large_product);
    ceilings_ = {machine_.large_product.work(machine_.activation_bytes).operations / ideal_seconds(product.launch),
                 2 * copied / ideal_seconds(machine_.copy(copied))};
    benchmark::AddCustomContext("device", machine_.name);
    benchmark::AddCustomContext("ceiling_tflops", text(1e-12 * ceilings_.operations));
    benchmark::AddCustomContext("ceiling_gbps", text(1e-9 * ceilings_.bytes));
  }

  /// Sets pomona against its peers.
  void enter(const Problem& problem) {
    for (const Contender& contender : machine_.contenders) {
      enter(problem, contender, &contender == &machine_.contenders.back() ? &Contest::judge : &Contest::note_peer);
    }
  }

  /// Sets each rung against the one below.
  void enter_ladder(const Problem& problem) {
    for (const Contender& rung : machine_.rungs) enter(problem, rung, &Contest::report_gain);
  }

  /// Whether every result so far was right, and every target met.
  bool passed() const { return passed_; }

 private:
  using Comparison = void (Contest::*)(benchmark::State& state, const Problem& problem, double seconds);

  void enter(const Problem& problem, const Contender& contender, Comparison compare) {
    if (!contender.covers(problem)) return;
    const auto run = [this, problem, &contender, compare](benchmark::State& state) {
      try {
        (this->*compare)(state, problem, measure(state, problem, contender));
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
        passed_ = false;
      }
    };
    benchmark::RegisterBenchmark((problem.title() + '/' + contender.name).c_str(), run)
        ->Iterations(repeats_)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }

  static double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
  }

  double ideal_seconds(const std::function<void()>& work) const {
    work();
    const auto stopwatch = machine_.stopwatch([&] {
      for (int i = 0; i < machine_.launches; ++i) work();
    });
    return std::min({stopwatch(), stopwatch(), stopwatch(), stopwatch(), stopwatch()}) / machine_.launches;
  }

  /// Gives the median seconds.
  double measure(benchmark::State& state, const Problem& problem, const Contender& contender) {
    const Work work = problem.work(machine_.activation_bytes);
    // Launches take turns on separate copies, as a model's layers do, so that the cache does not hold their operands.
    constexpr double beyond_cache = 400e6;
    std::vector<Instance> copies;
    do {
      copies.push_back(contender.set_up(problem));
      copies.back().launch();
    } while (std::ssize(copies) < machine_.launches && static_cast<double>(copies.size()) * work.bytes < beyond_cache);
    const auto stopwatch = machine_.stopwatch([&] {
      for (int i = 0; i < machine_.launches; ++i) copies[i % copies.size()].launch();
    });
    stopwatch();
    state.counters["error"] = checked_error(problem, copies.front().results());

    // The device has been idle during the check, and needs a moment to raise its clock.
    double warming = 0;
    while (warming < 5e-3) warming += stopwatch();
    std::vector<double> times;
    for ([[maybe_unused]] auto repeat : state)
      state.SetIterationTime(times.emplace_back(stopwatch() / machine_.launches));

    const double seconds = median(times);
    state.counters["median_us"] = 1e6 * seconds;
    state.counters["tflops"] = 1e-12 * work.operations / seconds;
    state.counters["gbps"] = 1e-9 * work.bytes / seconds;
    state.counters["floor_share"] =
        std::max(work.operations / ceilings_.operations, work.bytes / ceilings_.bytes) / seconds;
    return seconds;
  }

  double checked_error(const Problem& problem, const Results& results) {
    if (checked_ != problem.title()) {
      const Instance checker = machine_.checker.set_up(problem);
      checker.launch();
      expected_ = checker.results();
      checked_ = problem.title();
    }
    require(!results.empty() && results.size() == expected_.size(), "the results are not those of the checker");
    double worst = 0;
    for (const auto& [name, values] : results) {
      const double error = relative_error(values, expected_.at(name));
      require(error <= (problem.selects() ? 0 : machine_.tolerance), name, " is wrong: its relative error against ",
              machine_.checker.name, " is ", error);
      worst = std::max(worst, error);
    }
    return worst;
  }

  void note_peer(benchmark::State& /*state*/, const Problem& problem, double seconds) {
    double& best = peer_seconds_.try_emplace(problem.title(), seconds).first->second;
    best = std::min(best, seconds);
  }

  void judge(benchmark::State& state, const Problem& own, double seconds) {
    // A whole stem is set against its bare convolution.
    Problem problem = own;
    if (problem.family == Family::stem) problem.family = Family::conv;
    const auto peer = peer_seconds_.find(problem.title());
    if (peer == peer_seconds_.end()) return;
    const double speed = state.counters["speed"] = peer->second / seconds;
    const bool dense = problem.family == Family::conv && problem.channels >= 8 && problem.outputs >= 8;
    const bool met =
        dense || !problem.convolves() ? speed >= 0.95 : speed >= 2 || state.counters["floor_share"] >= 0.85;
    state.SetLabel(met ? "pass" : "FAIL");
    passed_ = passed_ && met;
  }

  void report_gain(benchmark::State& state, const Problem& problem, double seconds) {
    double& below = last_rung_seconds_.try_emplace(problem.title(), seconds).first->second;
    state.counters["gain"] = std::exchange(below, seconds) / seconds;
  }

  Machine machine_;
  int repeats_;
  /// For each second.
  Work ceilings_{};
  std::string checked_;
  Results expected_;
  std::map<std::string, double> peer_seconds_, last_rung_seconds_;
  bool passed_ = true;
};

}  // namespace bench
