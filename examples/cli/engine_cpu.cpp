#include "../compiled/on_cpu.hpp"
#include "engine_on.hpp"
#include "pomona/predict/calibration.hpp"

std::unique_ptr<cli::Engine> cli::cpu_fp32_engine() { return std::make_unique<EngineOn<pomona::Cpu>>(); }

std::unique_ptr<cli::Engine> cli::cpu_bf16_engine(pomona::Calibration* calibration) {
  return std::make_unique<EngineOn<pomona::CpuBf16>>(calibration ? calibration->backend() : pomona::CpuBf16{});
}
