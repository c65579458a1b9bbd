#include "cudnn/convolutions.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "cudnn/descriptor.hpp"

namespace bench {

using namespace pomona;

namespace {

enum OperandId : std::int64_t { input_id = 1, filter_id, output_id };

/// Up to 16, as PyTorch tells cuDNN. A pyramid's coarser levels can start anywhere.
std::int64_t alignment_of(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer) | 16U;
  return static_cast<std::int64_t>(address & (~address + 1));
}

/// cuDNN lists dimensions as NCHW, whatever their strides. It tells groups from the filter's channels.
Descriptor nhwc_tensor(OperandId id, const Shape& shape, const void* pointer) {
  const Index channels = shape.channels;
  const Extent extent = shape.extents[0];
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, {CUDNN_DATA_BFLOAT16})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {shape.batch, channels, extent.height, extent.width})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {extent.area() * channels, 1, extent.width * channels, channels})
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {alignment_of(pointer)})
      .finalized();
}

Descriptor window_of(const math::ConvGeometry& geometry) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, {CUDNN_DATA_FLOAT})
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, {CUDNN_CROSS_CORRELATION})
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {geometry.padding(), geometry.padding()})
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {geometry.padding(), geometry.padding()})
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {1, 1})
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {geometry.stride, geometry.stride})
      .finalized();
}

struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Descriptor::Name input, filter, output, window, alpha, beta;
};

/// In the order of Pass.
constexpr OperationNames operation_names[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA}};

Descriptor operation_of(const ConvolutionCall& call) {
  const math::ConvGeometry& geometry = call.geometry;
  const Shape filter = Shape::map(geometry.output.channels, {geometry.kernel, geometry.kernel}, call.filter_inputs());
  const OperationNames& names = operation_names[static_cast<int>(call.pass)];
  return Descriptor(names.type)
      .link(names.input, nhwc_tensor(input_id, geometry.input, call.input))
      .link(names.filter, nhwc_tensor(filter_id, filter, call.filter))
      .link(names.output, nhwc_tensor(output_id, geometry.output, call.output))
      .link(names.window, window_of(geometry))
      .set(names.alpha, CUDNN_TYPE_FLOAT, {1.0F})
      .set(names.beta, CUDNN_TYPE_FLOAT, {0.0F})
      .finalized();
}

std::vector<Descriptor> engine_configurations(const ConvolutionCall& call) {
  const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                               .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation_of(call))
                               .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, {cudnn_handle()})
                               .finalized();
  std::vector<Descriptor> all;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_INSTANT, CUDNN_HEUR_MODE_FALLBACK}) {
    const std::vector<Descriptor> named = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                              .link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                              .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, {mode})
                                              .finalized()
                                              .list(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    all.insert(all.end(), named.begin(), named.end());
  }
  return all;
}

class CudnnEngine {
 public:
  explicit CudnnEngine(const Descriptor& configuration)
      : plan_(Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                  .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, {cudnn_handle()})
                  .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                  .finalized()) {}

  std::size_t workspace_bytes() const { return plan_.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE); }

  void launch(const Cuda& device, const ConvolutionCall& call, void* workspace) const {
    const Descriptor operands =
        Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
            .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, {call.input, call.filter, call.output})
            .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {input_id, filter_id, output_id})
            .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, {workspace})
            .finalized();
    launch_cudnn(device, "convolve",
                 [&](cudnnHandle_t handle) { return cudnnBackendExecute(handle, plan_.get(), operands.get()); });
  }

  /// In a graph, since the host takes longer to make a small call than the device to run it. An engine that is far
  /// slower than `best` is timed only once.
  double seconds(const Cuda& device, const ConvolutionCall& call, double best) const {
    const auto workspace = device.allocate(workspace_bytes());
    const auto once = [&] { launch(device, call, workspace.get()); };
    once();  // An engine's first call loads its code.
    const double rough = graph_stopwatch(device, once)();
    if (rough > 2 * best + 50e-6) return rough;
    constexpr int calls = 4;
    const auto stopwatch = graph_stopwatch(device, [&] {
      for (int i = 0; i < calls; ++i) once();
    });
    return std::min({stopwatch(), stopwatch(), stopwatch()}) / calls;
  }

 private:
  Descriptor plan_;
};

CudnnEngine search(const Cuda& device, const ConvolutionCall& call) {
  std::optional<CudnnEngine> fastest;
  double best = INFINITY;
  std::string refusal = "it names none";
  for (const Descriptor& configuration : engine_configurations(call)) {
    try {
      const CudnnEngine engine(configuration);
      const double seconds = engine.seconds(device, call, best);
      if (seconds < best) fastest = engine;
      best = std::min(best, seconds);
    } catch (const Error& error) {
      refusal = error.what();  // The lists hold engines that turn out not to support the shape, or to need too much.
    }
  }
  require(fastest.has_value(), "cuDNN has no engine from ", call.geometry.input, " to ", call.geometry.output, ": ",
          refusal);
  return *fastest;
}

const CudnnEngine& fastest_engine(const Cuda& device, const ConvolutionCall& call) {
  static auto& found = *new std::map<std::string, CudnnEngine>;  // Never destroyed, like the handle.
  const math::ConvGeometry& geometry = call.geometry;
  const std::string key =
      text(static_cast<int>(call.pass), ' ', geometry.input, ' ', geometry.output, ' ', geometry.kernel, ' ',
           geometry.stride, ' ', call.depthwise, ' ', alignment_of(call.input), ' ', alignment_of(call.filter), ' ',
           alignment_of(call.output));
  if (!found.contains(key)) found.emplace(key, search(device, call));
  return found.at(key);
}

void for_each_level(const Cuda& device, const ConvolutionCall& call, ScratchByResult& workspaces, auto visit) {
  for (int level = 0; level < call.geometry.input.levels; ++level) {
    const ConvolutionCall part = call.on_level(level);
    const CudnnEngine& engine = fastest_engine(device, part);
    visit(engine, part, workspaces.get(device, part.result(), engine.workspace_bytes()));
  }
}

}  // namespace

void CudnnConvolutions::prepare(const Cuda& device, const ConvolutionCall& call) {
  for_each_level(device, call, workspaces_, [](const auto&... /*ready*/) {});
}

void CudnnConvolutions::launch(const Cuda& device, const ConvolutionCall& call) {
  for_each_level(device, call, workspaces_,
                 [&](const CudnnEngine& engine, const ConvolutionCall& part, void* workspace) {
                   engine.launch(device, part, workspace);
                 });
}

}  // namespace bench
