// Checks that bad input is refused quickly and in little memory. ASan cannot run under such a cap.
#pragma once

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <ctime>
#include <functional>
#include <string>

#include "pomona/core/error.hpp"

namespace pomona::test {

/// `read` must throw an Error that mentions `cause`, within a CPU second and with the process held to 1 GB of data.
inline void check_refused_cheaply(const std::function<void()>& read, const std::string& cause) {
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_DATA, &usual) == 0);
  const rlimit capped{1'000'000'000, usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_DATA, &capped) == 0);
  const std::clock_t start = std::clock();
  CHECK_THROWS_WITH_AS(read(), doctest::Contains(cause.c_str()), Error);
  CHECK(std::clock() - start < CLOCKS_PER_SEC);
  REQUIRE(setrlimit(RLIMIT_DATA, &usual) == 0);
}

}  // namespace pomona::test
