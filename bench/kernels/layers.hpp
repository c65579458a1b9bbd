// The layers that are timed by default: those of atss-r50 at 800x800, and of the tree-part network.
#pragma once

#include "kernels/problem.hpp"

namespace bench {

inline std::vector<Layer> default_layers() {
  using enum Family;
  // clang-format off
  return {
      //                                      channels, outputs, kernel, stride, levels
      {conv,       "resnet_stem",    {800, 800},    3,  64, 7, 2},
      {conv,       "mobilenet_stem", {480, 640},    3,  16, 3, 2},
      {stem,       "resnet_stem",    {800, 800},    3,  64, 7, 2},
      {stem,       "mobilenet_stem", {480, 640},    3,  16, 3, 2},
      {conv,       "res2_3x3",       {200, 200},   64,  64, 3, 1},
      {conv,       "res2_expand",    {200, 200},   64, 256, 1, 1},
      {conv,       "res3_strided",   {200, 200},  128, 128, 3, 2},
      {conv,       "res3_3x3",       {100, 100},  128, 128, 3, 1},
      {conv,       "res3_expand",    {100, 100},  128, 512, 1, 1},
      {conv,       "res4_3x3",       { 50,  50},  256, 256, 3, 1},
      {conv,       "res4_reduce",    { 50,  50}, 1024, 256, 1, 1},
      {conv,       "res5_3x3",       { 25,  25},  512, 512, 3, 1},
      {conv,       "tower_p3",       {100, 100},  256, 256, 3, 1},
      {conv,       "tower_p5",       { 25,  25},  256, 256, 3, 1},
      {conv,       "tower_p7",       {  7,   7},  256, 256, 3, 1},
      {conv,       "tower_pyramid",  {100, 100},  256, 256, 3, 1, 5},
      {conv,       "box_output",     {100, 100},  256,   4, 3, 1},
      {depthwise,  "3x3_strided",    {280, 280},   64,  64, 3, 2},
      {depthwise,  "3x3",            {140, 140},   72,  72, 3, 1},
      {depthwise,  "5x5",            { 70,  70},  120, 120, 5, 1},
      {depthwise,  "5x5_deep",       { 18,  18},  960, 960, 5, 1},
      {gates,      "aggregation",    {120, 160},   48},
      {merge,      "p3",             {100, 100},  256},
      {batch_norm, "expanded",       {240, 320},   64},
      {batch_norm, "deep",           { 15,  20},  960},
      {group_norm, "tower",          {100, 100},  256,   0, 1, 1, 5},
      {focal,      "one_class",      {100, 100},    1,   0, 1, 1, 5},
      {focal,      "coco",           {100, 100},   80,   0, 1, 1, 5},
      {assign,     "sparse",         {100, 100},   10,   0, 1, 1, 5},
      {assign,     "orchard",        {100, 100},  300,   0, 1, 1, 5},
      {nms,        "five_levels",    {800, 800}, 5000}};
  // clang-format on
}

}  // namespace bench
