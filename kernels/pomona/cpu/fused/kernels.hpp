// Kernels that do several layers at once. Each is an overload of cpu::run().
#pragma once
