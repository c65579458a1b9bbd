// The words and the frame of a detector's page. The scripts fill the elements that have ids.
#pragma once

#include "pomona/explain/head_maps.hpp"

namespace pomona::explaining {

inline Html assignment_sections() {
  using namespace html;
  const Html picker =
      tag("nav class='controls sticky'", tag("label for=object", "Object") + tag("button id=previous", "Previous") +
                                             tag("select id=object") + tag("button id=next", "Next") +
                                             tag("span", "or click one on the photo, or use the left and right keys"));
  const Html fates = key("var(--positive)", "positive") + key("var(--low)", "under the threshold") +
                     key("var(--outside)", "centre outside the object") + key("var(--taken)", "went to another object");
  return tag(
      "div",
      picker +
          section("Which anchors learn from this object?",
                  "A detector has boxes of fixed size, its anchors, all over the photo and on five levels of scale. "
                  "Training must pick the few that should find each object: the positives. ATSS takes the nine anchors "
                  "nearest the object's centre on every level, and lets their overlaps with it set the bar. Dots mark "
                  "their centres.",
                  panels(figure(tag("div id=picker"), "What the network sees,", "with its labelled objects.") +
                         tag("figure", tag("div id=ious") + tag("figcaption id=verdict") + tag("p", fates))) +
                      tag("div id=candidates class=panels") +
                      tag("details", tag("summary", "Every candidate's IoU") + tag("div id=iou-table class=table"))) +
          section("What other rules would pick",
                  "The same object, given to each of the library's assigners on this model's levels. Fixed thresholds "
                  "starve objects that fit no anchor well, and flood those that do. ATSS gives all a similar number.",
                  tag("div id=assigners class=panels")));
}

inline Html maps_section(const HeadOutputs& head) {
  using namespace html;
  return section(
      head.class_blind ? "What the proposal network outputs" : "What the head outputs",
      "Each level answers for objects of its own size, so most are dark on one photo. Point at a cell to read it.",
      tag("div id=levels class=controls") + tag("div id=maps class=panels") + tag("p id=cell class=readout"));
}

inline Html loss_section(const Teaching& teaching, const FocalWeights& weights) {
  using namespace html;
  std::vector<Fact> losses;
  for (const NamedLoss& loss : teaching.losses) losses.push_back({fixed(loss.value), loss.name});
  return section("Where the loss comes from",
                 text("Background anchors outnumber positives by far, and under plain cross-entropy their many small "
                      "losses add up. Focal loss weighs each term by the square of its error, so that easy ones fade. ",
                      teaching.uses_focal_loss ? ""
                                               : "This model does not use it, and samples a few anchors instead: the "
                                                 "table shows what it would do. ",
                      "Below are the losses that a training step would find here."),
                 weights.table() + facts(losses));
}

inline Html boxes_section(const SelectionRules& rules) {
  using namespace html;
  return section(
      "From many boxes to a count",
      text("All the positives of an object learn to find it, so it is found many times. Non-maximum "
           "suppression (NMS) goes down the boxes by score, and drops any that overlaps a kept box of its "
           "class by an IoU over ",
           rules.nms_iou, ". A threshold on the score then decides what counts."),
      tag("div id=stages class=panels") +
          tag("div class=controls", tag("label for=threshold", "Count threshold") +
                                        Html::trusted("<input id=threshold type=range min=0 max=1 step=any>") +
                                        tag("output id=threshold-value")));
}

}  // namespace pomona::explaining
