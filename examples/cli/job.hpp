// This process's place among those that mpirun started. Without mpirun it is alone, and MPI is never started.
#pragma once

#include "pomona/train/processes.hpp"

namespace cli {

/// While it lasts, only the first process writes to standard error. If it ends in an exception, the whole job ends
/// when this program does, which lets the error be printed first.
class Job {
 public:
  explicit Job(bool on_cuda);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  const pomona::Processes& processes() const { return processes_; }

 private:
  pomona::Processes processes_;
};

}  // namespace cli
