// AP50 as Biffi et al. (Remote Sensing, 2021) give it, on their own data.
#pragma once

#include <array>
#include <utility>

namespace apples::published {

struct Method {
  const char* name;
  const char* design;
  const char* mean;  ///< Over the three test rows, with the standard deviation.
};

inline constexpr Method table4[] = {
    {"RetinaNet", "retinanet", "0.903 (0.020)"},
    {"Libra R-CNN", "libra-rcnn", "0.909 (0.013)"},
    {"Cascade R-CNN", "cascade-rcnn", "0.912 (0.017)"},
    {"Faster R-CNN", "faster-rcnn", "0.918 (0.016)"},
    {"FSAF", "fsaf", "0.922 (0.014)"},
    {"HRNet", "hrnet", "0.922 (0.016)"},
    {"ATSS", "atss", "0.925 (0.011)"},
};

inline constexpr std::pair<int, const char*> table5[] = {
    {80, "0.842 (0.014)"},  {100, "0.868 (0.050)"}, {120, "0.925 (0.011)"},
    {140, "0.939 (0.012)"}, {160, "0.946 (0.010)"}, {180, "0.936 (0.009)"},
};

/// Patches and AP50, by apples a patch.
inline constexpr std::pair<int, double> table6[] = {{1246, 0.940}, {634, 0.950}, {118, 0.952}, {12, 0.924}};

inline constexpr double clean = 0.947;

/// Severities 1 to 3, in the order of `corruption_names()`.
inline constexpr std::array<double, 3> tables7and8[] = {
    {0.919, 0.892, 0.844}, {0.921, 0.896, 0.848}, {0.908, 0.874, 0.842}, {0.941, 0.931, 0.902}, {0.944, 0.932, 0.910},
    {0.945, 0.938, 0.921}, {0.839, 0.651, 0.732}, {0.878, 0.765, 0.678}, {0.800, 0.708, 0.611}, {0.942, 0.934, 0.924},
    {0.945, 0.944, 0.941}, {0.946, 0.946, 0.943}, {0.933, 0.924, 0.917},
};

}  // namespace apples::published
