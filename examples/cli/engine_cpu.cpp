#include "../compiled/on_cpu.hpp"
#include "engine_on.hpp"

std::unique_ptr<cli::Engine> cli::cpu_fp32_engine() { return std::make_unique<EngineOn<pomona::Cpu>>(); }
