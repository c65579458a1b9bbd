// Runs the `pomona` program in a fresh folder.
#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "support/temporary_folder.hpp"

namespace pomona::test {

struct Program : TemporaryFolder {
  struct Result {
    int status;
    std::string output, errors;
  };

  std::string environment;

  Result run(const std::string& arguments) const {
    const int status = std::system(text("cd ", path(), " && ", environment, ' ', Path(POMONA_PROGRAM), ' ', arguments,
                                        " --device cpu >stdout.txt 2>stderr.txt")
                                       .c_str());
    return {WEXITSTATUS(status), read("stdout.txt"), read("stderr.txt")};
  }

  nlohmann::json json(const std::string& arguments) const {
    const Result result = run(arguments + " --json");
    INFO(arguments, '\n', result.errors);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(result.output);
  }

  /// The error is the last line, and the only one that starts with the program's name.
  void check_refused(const std::string& arguments, const std::string& cause) const {
    const Result result = run(arguments);
    INFO(arguments, '\n', result.errors);
    CHECK(result.status == 1);
    CHECK(result.output.empty());
    const std::string last = lines("stderr.txt").back();
    CHECK(result.errors.find("pomona: ") == result.errors.size() - last.size() - 1);
    CHECK(last.find(cause) != std::string::npos);
  }

  std::string read(const Path& name) const { return read_file(path() / name, 1 << 30); }

  std::vector<std::string> lines(const Path& name) const {
    std::istringstream stream(read(name));
    std::vector<std::string> all;
    for (std::string line; std::getline(stream, line);) all.push_back(line);
    return all;
  }
};

}  // namespace pomona::test
