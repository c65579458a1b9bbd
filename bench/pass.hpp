#pragma once

namespace bench {

/// Only a convolution has a pass of its own for its parameters. For other layers, `input_gradient` includes them.
enum class Pass { forward, input_gradient, filter_gradient };

}  // namespace bench
