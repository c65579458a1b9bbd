// The options of `corrupt`.
#pragma once

#include "../corrupt.hpp"
#include "program.hpp"

namespace cli {

inline void add_corrupt(Program& program) {
  auto& arguments = program.arguments<CorruptArguments>();
  CLI::App& parser =
      program.command("corrupt", "Copy photos with noise, blur or bad weather", [&] { return corrupt(arguments); });
  parser.add_option("PATH", arguments.photos, "Photos, or folders of them")->required();
  parser
      .add_option("--corruption", arguments.corruption,
                  "gaussian_noise, shot_noise, impulse_noise, defocus_blur, glass_blur, motion_blur, snow, frost, fog, "
                  "brightness, elastic_transform, pixelate or jpeg_compression")
      ->required();
  parser.add_option("--severity", arguments.severity, "From 1 to 5")->required();
  parser.add_option("--out", arguments.out, "The folder for the copies, which are PNG")->required();
  parser.add_option("--seed", arguments.seed, "Decides the random numbers")->capture_default_str();
  parser.add_option("--frost-texture", arguments.frost_textures, "A photo of frost, or a folder (default: a drawing)")
      ->allow_extra_args(false);
}

}  // namespace cli
