// A program for x86-64-v3 would die of an illegal instruction on an older processor. This file is compiled for any
// x86-64, shares no inline code with the others, and runs before their constructors.
#include <cstdio>
#include <cstdlib>

[[gnu::constructor(101)]] static void require_x86_64_v3() {
  __builtin_cpu_init();
  // Every processor with these three has the rest of that level.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) return;
  std::fputs("pomona: this build needs a processor with AVX2 (x86-64-v3); build from source for this one\n", stderr);
  std::_Exit(1);
}
