// Links a file, such as a model, into the program. The assembler reads it, so its size adds no time to the build.
#pragma once

#include <cstddef>
#include <span>

/// Defines `name`, a `std::span<const std::byte>` of the file at `path`. Use it once for each name in a program,
/// outside functions and anonymous namespaces. `path` is a string literal, absolute or from the compiler's working
/// folder.
#define POMONA_LINK_FILE(name, path)                                         \
  asm(".pushsection .rodata\n"                                               \
      ".global pomona_" #name "_begin, pomona_" #name                        \
      "_end\n"                                                               \
      "pomona_" #name "_begin: .incbin \"" path                              \
      "\"\n"                                                                 \
      "pomona_" #name "_end: .popsection");                                  \
  extern "C" const std::byte pomona_##name##_begin[], pomona_##name##_end[]; \
  const std::span<const std::byte> name(&pomona_##name##_begin[0], &pomona_##name##_end[0])
