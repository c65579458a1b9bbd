// The folder of one training run, and the rules that keep it from losing an earlier one.
#pragma once

#include <sys/file.h>

#include <cstdio>
#include <iostream>

#include "pomona/core/durable_file.hpp"
#include "train.hpp"

namespace cli {

class RunFolder {
 public:
  /// Of a job's processes, only one `writes`.
  RunFolder(const TrainArguments& arguments, bool writes) : arguments_(&arguments), writes_(writes) { check_free(); }

  Path model() const { return arguments_->out / "model.safetensors"; }
  Path page() const { return arguments_->out / "report.html"; }
  Path checkpoint() const { return arguments_->out / "checkpoint.safetensors"; }

  /// Makes the folder this run's. An earlier model stays until the new one replaces it.
  void claim() {
    if (!writes_) return;
    make_folder(arguments_->out);
    log_.reset(std::fopen(log_path().c_str(), "ae"));
    check_log(log_ != nullptr);
    // The lock ends with the process, however that ends. Some network disks have no locks, and go without.
    const bool taken = flock(fileno(log_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    require(!taken, arguments_->out.string(), ": another run is training in this folder");
    check_free();
    if (arguments_->overwrite) remove(checkpoint());
    if (arguments_->resume && !exists(checkpoint()))
      std::cerr << "There is no checkpoint yet, so the run starts anew.\n";
  }

  /// CSV that can be watched while the run goes on. A resumed run writes it again from the first step.
  void log(const StepReport& report) {
    if (!writes_) return;
    std::string lines;
    if (report.step == 1) {
      check_log(ftruncate(fileno(log_.get()), 0) == 0);
      lines = "step,learning_rate,loss";
      for (const NamedLoss& loss : report.losses) lines += ',' + loss.name;
      lines += '\n';
    }
    lines += text(report.step, ',', report.learning_rate, ',', report.total_loss());
    for (const NamedLoss& loss : report.losses) lines += text(',', loss.value);
    check_log(std::fputs((lines + '\n').c_str(), log_.get()) >= 0 && std::fflush(log_.get()) == 0);
  }

  void save(const AnyNet& net) const {
    if (!writes_) return;
    replace_durably(model(), [&](const Path& draft) { save_model(net, draft); });
    // It would describe an earlier model.
    std::error_code ignored;
    remove(page(), ignored);
  }

  void report(const Outcome& outcome) const {
    if (writes_) write_file(arguments_->out / "report.json", json_text(outcome.figures) + '\n');
  }

  /// The model is safe by now, so a failure says so.
  void write_page(const std::function<std::string()>& make) const {
    try {
      if (writes_) write_file(page(), make());
    } catch (const std::exception& error) {
      fail("the model is saved as ", model().string(), ", but it has no report: ", error.what());
    }
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  Path log_path() const { return arguments_->out / "log.csv"; }

  void check_log(bool written) const {
    if (!written) fail(log_path().string(), ": cannot write: ", std::generic_category().message(errno));
  }

  void check_free() const {
    if (!writes_ || arguments_->overwrite || (arguments_->resume && exists(checkpoint()))) return;
    require(!exists(model()), model().string(), " exists", arguments_->resume ? ", with no checkpoint to resume" : "",
            ": choose another --out, or give --overwrite");
    require(!exists(checkpoint()), arguments_->out.string(),
            " holds an unfinished run: give --resume to go on with it, or --overwrite to start again");
  }

  const TrainArguments* arguments_;
  bool writes_;
  std::unique_ptr<std::FILE, Close> log_;
};

}  // namespace cli
