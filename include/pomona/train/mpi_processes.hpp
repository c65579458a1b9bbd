// Processes that MPI joins. The program starts and ends MPI, and links it. By default MPI's own errors end the job.
#pragma once

#include <mpi.h>

#include <climits>

#include "pomona/core/error.hpp"
#include "pomona/train/processes.hpp"

namespace pomona {

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) : communicator_(communicator) { MPI_Comm_size(communicator, &count_); }

  std::vector<std::string> gather(const std::string& bytes) override {
    const std::int64_t own = std::ssize(bytes);
    std::vector<std::int64_t> sizes(count_);
    MPI_Allgather(&own, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, communicator_);
    std::vector<int> lengths, starts;
    std::int64_t total = 0;
    for (const std::int64_t size : sizes) {
      starts.push_back(static_cast<int>(total));
      lengths.push_back(static_cast<int>(size));
      total += size;
    }
    require(total <= INT_MAX, "processes can exchange 2 GiB at a time, not ", total >> 20, " MiB");
    std::string all(total, '\0');
    MPI_Allgatherv(bytes.data(), static_cast<int>(own), MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE,
                   communicator_);
    std::vector<std::string> parts;
    for (int rank = 0; rank < count_; ++rank) parts.push_back(all.substr(starts[rank], lengths[rank]));
    return parts;
  }

  void start_sum(std::span<float> values) override {
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, communicator_,
                   &sums_.emplace_back());
  }

  /// MPI works only while it is being called.
  void advance_sums() override {
    int done = 0;
    if (!sums_.empty()) MPI_Testall(static_cast<int>(sums_.size()), sums_.data(), &done, MPI_STATUSES_IGNORE);
    if (done) sums_.clear();
  }

  void finish_sums() override {
    MPI_Waitall(static_cast<int>(sums_.size()), sums_.data(), MPI_STATUSES_IGNORE);
    sums_.clear();
  }

 private:
  MPI_Comm communicator_;
  int count_ = 0;
  std::vector<MPI_Request> sums_;
};

inline Processes mpi_processes(MPI_Comm communicator) {
  Processes processes{.transport = std::make_shared<MpiTransport>(communicator)};
  MPI_Comm_rank(communicator, &processes.rank);
  MPI_Comm_size(communicator, &processes.count);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, processes.rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &processes.rank_on_machine);
  MPI_Comm_size(machine, &processes.count_on_machine);
  MPI_Comm_free(&machine);
  return processes;
}

}  // namespace pomona
