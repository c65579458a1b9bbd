// Tallies each kind of oddity in the labels, so that a thousand repairs make one warning.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pomona/data/dataset.hpp"

namespace pomona::labels {

class Findings {
 public:
  /// `where` names a photo, a file or a class.
  void note(std::string_view what, const std::string& where) {
    Finding& finding = about(what);
    ++finding.count;
    if (finding.places.empty() || finding.places.back() != where) finding.places.push_back(where);
  }

  void add(const Findings& others) {
    for (const Finding& other : others.all_) {
      Finding& finding = about(other.what);
      finding.count += other.count;
      finding.places.insert(finding.places.end(), other.places.begin(), other.places.end());
    }
  }

  /// Fills the findings and warnings of a dataset that was loaded from `source`.
  void hand_to(auto& dataset, const Path& source) && {
    for (const Finding& finding : all_) {
      dataset.warnings.push_back(
          text(source.string(), ": ", finding.what, ": ", finding.count, " (", first_few(finding.places), ")"));
    }
    dataset.findings = std::move(all_);
  }

 private:
  Finding& about(std::string_view what) {
    const auto found = std::ranges::find(all_, what, &Finding::what);
    return found != all_.end() ? *found : all_.emplace_back(Finding{std::string(what)});
  }

  std::vector<Finding> all_;
};

}  // namespace pomona::labels
