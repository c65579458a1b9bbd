#include "gpu/stream.hpp"

#include "pomona/cuda/definitions.hpp"

namespace bench {

using namespace pomona;

namespace {

class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    cuda::check(cudaEventCreate(&event), "create an event");
    event_.reset(event, cudaEventDestroy);
  }

  void record(const Cuda& device) const {
    on_stream(device, [&](cudaStream_t stream) { cuda::check(cudaEventRecord(get(), stream), "record an event"); });
  }

  cudaEvent_t get() const { return event_.get(); }

 private:
  cuda::Owned<cudaEvent_t> event_;
};

}  // namespace

std::function<double()> graph_stopwatch(const Cuda& device, const std::function<void()>& work) {
  return [device, replay = device.capture(work), start = Event(), end = Event()] {
    start.record(device);
    replay();
    end.record(device);
    device.synchronize();
    float ms = 0;
    cuda::check(cudaEventElapsedTime(&ms, start.get(), end.get()), "time a graph");
    return 1e-3 * ms;
  };
}

void copy_on_device(const Cuda& device, void* to, const void* from, std::size_t bytes) {
  on_stream(device, [=](cudaStream_t stream) {
    cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "copy memory");
  });
}

}  // namespace bench
