#include "streams.hpp"

#include <algorithm>
#include <list>
#include <utility>
#include <vector>

struct CUstream_st {};

struct CUgraphNode_st {
  std::function<void()> work;
  std::vector<cudaGraphNode_t> after;
  bool placed = false;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::vector<std::function<void()>> works;
};

namespace pomona::emulator {
namespace {

struct Capture {
  cudaStream_t stream = nullptr;
  CUgraph_st graph;
  std::vector<cudaGraphNode_t> frontier;
  bool spoiled = false;
};

thread_local Capture capture;

}  // namespace

bool capturing() { return capture.stream != nullptr; }

cudaError_t refuse() {
  capture.spoiled = true;
  return cudaErrorStreamCaptureUnsupported;
}

cudaError_t submit(cudaStream_t stream, std::function<void()> work) {
  if (stream != capture.stream) {
    work();
  } else if (capture.spoiled) {
    return cudaErrorStreamCaptureInvalidated;
  } else {
    capture.graph.nodes.push_back({std::move(work), capture.frontier});
    capture.frontier = {&capture.graph.nodes.back()};
  }
  return cudaSuccess;
}

}  // namespace pomona::emulator

using namespace pomona::emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return stream == capture.stream ? refuse() : cudaSuccess; }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (capturing()) return cudaErrorIllegalState;
  capture.stream = stream;
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* /*id*/,
                                     cudaGraph_t* /*graph*/, const cudaGraphNode_t** nodes,
                                     const cudaGraphEdgeData** /*edges*/, std::size_t* count) {
  if (stream != capture.stream) return cudaErrorIllegalState;
  *status = cudaStreamCaptureStatusActive;
  *nodes = capture.frontier.data();
  *count = capture.frontier.size();
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                const cudaGraphEdgeData* /*edges*/, std::size_t count, unsigned flags) {
  if (stream != capture.stream) return cudaErrorIllegalState;
  capture.frontier.assign(nodes, nodes + count);
  std::ranges::sort(capture.frontier);
  const bool repeats = std::ranges::adjacent_find(capture.frontier) != capture.frontier.end();
  return repeats || flags != cudaStreamSetCaptureDependencies ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (stream != capture.stream) return cudaErrorIllegalState;
  Capture ended = std::exchange(capture, {});
  *graph = ended.spoiled ? nullptr : new CUgraph_st(std::move(ended.graph));
  return ended.spoiled ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

/// The latest node that may run goes first, which is what exposes a missing edge.
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st;
  for (CUgraphNode_st& node : graph->nodes) node.placed = false;
  while ((*executable)->works.size() < graph->nodes.size()) {
    const auto next = std::find_if(graph->nodes.rbegin(), graph->nodes.rend(), [](const CUgraphNode_st& node) {
      return !node.placed && std::ranges::all_of(node.after, &CUgraphNode_st::placed);
    });
    next->placed = true;
    (*executable)->works.push_back(next->work);
  }
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  if (stream == capture.stream) return refuse();
  for (const auto& work : executable->works) work();
  return cudaSuccess;
}
