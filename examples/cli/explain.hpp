// `explain`.
#pragma once

#include "data.hpp"
#include "model_choice.hpp"

namespace cli {

struct ExplainArguments {
  ModelArguments model;
  DataArguments data;
  /// Empty for the first photo with labels.
  std::string image;
  Path out;
};

Outcome explain_model(const ExplainArguments& arguments, bool on_cuda);

}  // namespace cli
