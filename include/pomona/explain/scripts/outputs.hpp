// The script that draws a detector's maps, and its boxes before and after suppression.
#pragma once

namespace pomona::explaining {

inline constexpr const char* outputs_script = R"js(
const maps = {
  score: ["Score.", data.proposals ? "How sure each cell's best anchor is that it holds an object."
    : "How sure each cell's best anchor is of its best class."],
  centerness: ["Centerness.", "How near a cell thinks it is to its object's centre. It multiplies the score. " +
    "Only positives learn it, so it means nothing on the background."],
  focal: ["Focal weight.", "The share of a cell's cross-entropy that focal loss keeps. It is high only where the " +
    "network is wrong."],
};

function showLevel(number) {
  const level = data.levels[number], kinds = Object.keys(maps).filter((kind) => kind in level);
  const onCell = (cell) => byId("cell").replaceChildren(
    `Row ${Math.floor(cell / level.columns)}, column ${cell % level.columns}: `,
    kinds.map((kind) => `${kind} ${level[kind][cell].toFixed(4)}`).join(", "),
    level.label ? `; best class: ${data.classes[level.label[cell]]}` : "");
  // All levels share a scale, and an anchor lies on its cell's corner.
  const look = (kind) => ({
    low: 0, high: kind === "focal" ? most(data.levels.map(({ focal }) => most(focal))) : 1,
    origin: -level.stride / 2, onCell,
  });
  byId("maps").replaceChildren(...kinds.map((kind) => figure(heatMap(level, level[kind], look(kind)), ...maps[kind])));
  byId("cell").replaceChildren();
}

function offerLevels() {
  const peaks = data.levels.map(({ score }) => most(score));
  const choices = data.levels.map(({ rows, columns }, number) => {
    const choice = tag("input", { type: "radio", name: "level" });
    choice.addEventListener("change", () => showLevel(number));
    byId("levels").append(tag("label", {}, choice, ` ${levelName(number)} (${columns} x ${rows})`));
    return choice;
  });
  choices[peaks.indexOf(most(peaks))].click();
}

function boxPanel(boxes, title, caption, beneath = []) {
  const drawn = boxes.toReversed().map((box) => {
    const [score, label] = box.slice(4), blind = boxes === data.proposals?.boxes;
    const style = `stroke: ${blind ? "#fff" : data.colours[label]}; opacity: ${Math.min(0.3 + score, 1)}`;
    return outline(box, { style }, `${blind ? "object" : data.classes[label]} ${score.toFixed(3)}`);
  });
  const overlay = [beneath, svg("g", { class: boxes.length > 50 ? "thin" : "" }, drawn)];
  return figure(photoWindow(wholePhoto, overlay), title, caption);
}

function stagePanel({ total, boxes }, title, caption) {
  const limit = boxes.length < total ? ` The best ${grouped(boxes.length)} are drawn.` : "";
  return boxPanel(boxes, `${title}: ${grouped(total)}.`, caption + limit);
}

function countedPanel(threshold) {
  const { total, boxes } = data.after_nms, counted = boxes.filter((box) => box[4] >= threshold);
  const bound = counted.length === boxes.length && boxes.length < total ? " or more" : "";
  byId("threshold-value").value = `${threshold.toFixed(3)} (the model's is ${data.count_threshold.toFixed(3)})`;
  return boxPanel(counted, `Counted: ${grouped(counted.length)}${bound}.`,
    `Dashed boxes are labels: ${grouped(data.objects.length)}.`,
    data.objects.map(({ box, name }) => outline(box, { class: "label" }, name)));
}

function showStages() {
  const stages = byId("stages"), slider = byId("threshold");
  if (data.proposals) stages.append(stagePanel(data.proposals, "Proposals", "The second stage judges each."));
  stages.append(stagePanel(data.before_nms, "Before NMS", "Fainter boxes score less."),
    stagePanel(data.after_nms, "After NMS", "Average precision is scored on these."),
    countedPanel(data.count_threshold));
  slider.value = data.count_threshold;
  slider.addEventListener("input", () => stages.lastChild.replaceWith(countedPanel(slider.valueAsNumber)));
}

offerLevels();
showStages();
)js";

}  // namespace pomona::explaining
