// Linked beside each program, so a definition that is not inline would clash.
#include "pomona/pomona.hpp"
#include "pomona/predict/calibration.hpp"
#include "pomona/store/any_detector_file.hpp"
