#include "pomona/report/line_chart.hpp"

#include <doctest/doctest.h>

namespace pomona {
namespace {

TEST_CASE("a chart spans its axes, and keeps names as text") {
  const std::string svg = LineChart{"Loss", "Step", {{"<a & b>", {4, 0}}}}.svg();
  CHECK(svg.find("points=\"323,40 590,350 \"") != std::string::npos);
  CHECK(svg.find(">&lt;a &amp; b&gt;<") != std::string::npos);
  CHECK(LineChart{"", "", {{"long", std::vector(100'000, 1.0)}, {"empty", {}}}}.svg().size() < 5000);
  CHECK_THROWS_AS((LineChart{"", "", {{"", {NAN}}}}.svg()), Error);
}

}  // namespace
}  // namespace pomona
