// The `pomona` program: arguments in, one command, and its outcome as text or JSON.
#include "options/bench.hpp"
#include "options/check.hpp"
#include "options/corrupt.hpp"
#include "options/explain.hpp"
#include "options/import.hpp"
#include "options/predict.hpp"
#include "options/quantize.hpp"
#include "options/train.hpp"

int main(int argc, char** argv) {
  try {
    cli::Program program;
    cli::add_demo(program);
    cli::add_check(program);
    cli::add_train(program);
    cli::add_eval(program);
    cli::add_detect(program);
    cli::add_segment(program);
    cli::add_explain(program);
    cli::add_corrupt(program);
    cli::add_import(program);
    cli::add_quantize(program);
    cli::add_bench(program);
    return program.run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "pomona: out of memory; try a smaller --batch or --size\n";
  } catch (const std::exception& error) {
    std::cerr << "pomona: " << error.what() << '\n';
  }
  return 1;
}
