#include "engine_on.hpp"
#include "pomona/cpu/backend.hpp"

std::unique_ptr<cli::Engine> cli::cpu_engine() { return std::make_unique<EngineOn<pomona::Cpu>>(); }
