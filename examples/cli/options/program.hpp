// What all commands share: a parser, `--device`, and the outcome as text or JSON. Only main.cpp includes this folder,
// since CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>
#include <any>
#include <iostream>
#include <list>
#include "../engine.hpp"
#include "../outcome.hpp"

namespace cli {

inline const CLI::Range side_range(pomona::InputSize::least_side, pomona::InputSize::most_side / 2);
inline const CLI::Range batch_range(1, 4096);

class Program {
 public:
  Program() { app_.require_subcommand(1); }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc == 1 ? std::vector<std::string>{"--help"} : reversed_arguments(argc, argv));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    }
    if (!silent) std::cout << (json_ ? json_text(outcome_.figures) + '\n' : outcome_.summary) << std::flush;
    pomona::require(std::cout.good(), "cannot write to standard output");
    return outcome_.succeeded ? 0 : 1;
  }

  bool on_cuda() const { return device_ == "cuda" || (device_ == "auto" && cuda_available()); }

  std::unique_ptr<Engine> engine() const {
    // Only the CPU has int8, so asking for it chooses the device.
    pomona::require(precision != "int8" || device_ != "cuda", "int8 runs on the CPU only");
    return on_cuda() && precision != "int8" ? cuda_engine(precision == "fp32") : cpu_engine(precision);
  }

  CLI::App& command(const char* name, const char* description, const std::function<Outcome()>& action) {
    CLI::App& parser = *app_.add_subcommand(name, description);
    parser.add_option("--device", device_, "Where to run")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
        ->capture_default_str();
    parser.add_flag("--json", json_, "Print one JSON object");
    parser.callback([this, action] { outcome_ = action(); });
    return parser;
  }

  /// A command's arguments, which last as long as the program.
  template <class Arguments>
  Arguments& arguments() {
    return std::any_cast<Arguments&>(arguments_.emplace_back(Arguments{}));
  }

  std::string precision;
  /// Another process of the same job prints the outcome.
  bool silent = false;

 private:
  static std::vector<std::string> reversed_arguments(int argc, char** argv) {
    return {std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1)};
  }

  CLI::App app_{"Trains and runs fruit detectors on hand-written CPU and CUDA kernels.", "pomona"};
  std::list<std::any> arguments_;
  std::string device_ = "auto";
  bool json_ = false;
  Outcome outcome_;
};

inline void add_precision(CLI::App& parser, Program& program,
                          const std::vector<std::string>& known = {"fp32", "bf16", "int8"}) {
  parser
      .add_option("--precision", program.precision, "Default: bf16 on a GPU; on a CPU, fp32 unless the model is int8")
      ->check(CLI::IsMember(known));
}

inline void add_model_name(CLI::App& parser, std::string& name, const std::vector<std::string>& known) {
  parser.add_option("--model", name, "The architecture")->required()->check(CLI::IsMember(known));
}

inline void add_classes(CLI::App& parser, std::vector<std::string>& classes, const char* description) {
  parser.add_option("--classes", classes, description)->delimiter(',')->allow_extra_args(false);
}

}  // namespace cli
