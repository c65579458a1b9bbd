#include "job.hpp"

#include <cstdlib>
#include <iostream>

#include "pomona/core/error.hpp"
#ifdef WITH_MPI
#include "pomona/train/mpi_processes.hpp"
#endif
#ifdef WITH_NCCL
#include "pomona/cuda/backend.hpp"
#include "pomona/cuda/nccl.hpp"
#endif

namespace cli {

using namespace pomona;

namespace {

/// As Open MPI, MPICH and Slurm tell it.
bool one_of_several() {
  const auto over_one = [](const char* variable) {
    const char* count = std::getenv(variable);
    return count && std::string_view(count) != "1";
  };
  return over_one("OMPI_COMM_WORLD_SIZE") || over_one("PMI_SIZE") ||
         (std::getenv("PMIX_RANK") && over_one("SLURM_STEP_NUM_TASKS"));
}

}  // namespace

#ifdef WITH_MPI

Job::Job(bool on_cuda) {
  // `mpirun -n 1` counts too, so that NCCL can be tried on one GPU.
  if (!one_of_several() && !std::getenv("OMPI_COMM_WORLD_SIZE")) return;
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  std::atexit([] {
    int finished = 0;
    MPI_Finalized(&finished);
    if (!finished) MPI_Abort(MPI_COMM_WORLD, 1);
  });
  processes_ = mpi_processes(MPI_COMM_WORLD);
#ifdef WITH_NCCL
  if (on_cuda) {
    Cuda::use_device(processes_.rank_on_machine);
    const std::string id = processes_.from_first(processes_.rank == 0 ? cuda::Nccl::new_id() : "");
    processes_.sum_on_gpu = cuda::Nccl(id, processes_.rank, processes_.count);
  }
#else
  require(!on_cuda, "this pomona was built without NCCL, so it cannot use GPUs under mpirun");
#endif
  if (processes_.rank > 0) std::cerr.setstate(std::ios::failbit);
}

Job::~Job() {
  std::cerr.clear();
  if (!processes_.transport || std::uncaught_exceptions() > 0) return;
  processes_ = {};
  MPI_Finalize();
}

#else

Job::Job(bool /*on_cuda*/) {
  require(!one_of_several(), "this pomona was built without MPI: install it and build again");
}

Job::~Job() = default;

#endif

}  // namespace cli
