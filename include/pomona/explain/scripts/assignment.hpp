// The script that picks an object, and draws its ATSS candidates and each assigner's positives.
#pragma once

namespace pomona::explaining {

inline constexpr const char* assignment_script = R"js(
const fates = {
  positive: "positive", low: "under the threshold", outside: "centre outside the object",
  taken: "went to another object",
};
const assigners = {
  atss: ["ATSS", "One anchor a cell, and a threshold for each object."],
  retinanet: ["RetinaNet", "Nine anchors a cell. Positive from an IoU of 0.5, or as the object's best; " +
    "ignored from 0.4."],
  fsaf: ["FSAF", "No anchors: the cells at the object's core, on the level where the network's loss is least."],
  rpn: ["Proposal network", "Three anchors a cell. Positive from an IoU of 0.7, or as the object's best; " +
    "ignored from 0.3."],
  other: ["Its own assigner", ""],
};

// A square window that holds all the boxes, with a margin.
function around(boxes) {
  const [x1, y1, x2, y2] = [least, least, most, most].map((extreme, i) => extreme(boxes.map((box) => box[i])));
  const reach = 0.56 * Math.max(x2 - x1, y2 - y1), x = (x1 + x2) / 2, y = (y1 + y2) / 2;
  return [x - reach, y - reach, x + reach, y + reach];
}

const highlight = ({ box }) => outline(box, { class: "chosen", style: "pointer-events: none" });

function anchors(list) {
  const tooltip = ({ iou, fate = "positive" }) => `IoU ${iou.toFixed(3)}: ${fates[fate]}`;
  const centre = ([x1, y1, x2, y2]) => `M${(x1 + x2) / 2} ${(y1 + y2) / 2}h0`;
  const ordered = list.toSorted((a, b) => a.iou - b.iou);
  return [
    svg("g", { class: "thin faint" },
      ordered.map((one) => outline(one.box, { class: one.fate ?? "positive" }, tooltip(one)))),
    ordered.map((one) =>
      svg("path", { d: centre(one.box), class: one.fate ?? "positive" }, svg("title", {}, tooltip(one)))),
  ];
}

function iouChart({ candidates, mean, threshold }) {
  const left = 40, right = 480, top = 14, bottom = 400, band = (right - left) / candidates.length;
  const reach = Math.ceil(10 * Math.max(threshold, most(candidates.flat().map((one) => one.iou))) + 0.3) / 10;
  const y = (iou) => bottom - (bottom - top) * iou / reach;
  const words = (x, level, anchor, text, fill = "var(--soft)") =>
    svg("text", { x, y: level + 5, "text-anchor": anchor, fill }, text);
  const line = (iou, style) => svg("line", { x1: left, x2: right, y1: y(iou), y2: y(iou), ...style });
  const ticks = Array.from({ length: Math.round(10 * reach) + 1 }, (_, i) => i / 10);
  const bars = (level, number) => level.map(({ iou, fate }, i) =>
    svg("rect", {
      x: left + band * (number + (i + 0.5) / 10), width: band / 10 - 1.5,
      y: y(iou) - 1, height: bottom - y(iou) + 1, fill: `var(--${fate})`,
    }, svg("title", {}, `IoU ${iou.toFixed(3)}: ${fates[fate]}`)));
  return svg("svg", { class: "chart", viewBox: "0 0 625 430" },
    ticks.map((iou) => [line(iou, { stroke: "var(--line)" }), words(left - 8, y(iou), "end", iou.toFixed(1))]),
    candidates.map((level, i) => [bars(level, i), words(left + band * (i + 0.5), bottom + 16, "middle", levelName(i))]),
    line(mean, { stroke: "var(--soft)", "stroke-dasharray": "5 4" }),
    words(right + 8, Math.max(y(mean), y(threshold) + 18), "start", `mean ${mean.toFixed(3)}`),
    line(threshold, { stroke: "var(--accent)", "stroke-width": 2 }),
    words(right + 8, y(threshold), "start", `threshold ${threshold.toFixed(3)}`, "var(--accent)"));
}

function levelPanel(object, level, number) {
  const positives = level.filter(({ fate }) => fate === "positive").length;
  const [x1, , x2] = level[0].box;
  const view = photoWindow(around([object.box, ...level.map(({ box }) => box)]),
    [anchors(level), highlight(object)]);
  return figure(view, `${levelName(number)}: ${positives} of ${level.length} positive.`,
    `Anchors of ${x2 - x1} pixels, ${data.levels[number].stride} apart.`);
}

function assignerPanel(key, index, window) {
  const object = data.objects[index], [name, rule] = assigners[key];
  const { positives, total, anchors: count } = data.assigners[key], own = positives[index];
  const levels = [...new Set(own.map(({ level }) => levelName(level)))].join(", ");
  const losses = object.level_losses.flatMap((loss, i) => loss === null ? [] : `${levelName(i)} ${loss.toFixed(2)}`);
  const whose = data.own_assigner === "fsaf" ? "Losses" : "With this model's scores and boxes, the losses";
  const view = photoWindow(window, [anchors(own), highlight(object)]);
  const panel = figure(view, `${name}: ${countOf(own.length, "positive")}${levels && ` on ${levels}`}`,
    key === data.own_assigner ? tag("span", { class: "chip" }, "this model") : [], tag("br"), rule,
    key === "fsaf" && losses.length > 0 ? ` ${whose} are ${losses.join(", ")}.` : [],
    ` For all objects: ${grouped(total)} of ${grouped(count)}.`);
  panel.dataset.assigner = key;
  return panel;
}

function iouTable({ candidates }) {
  const cell = ({ iou, fate }) => tag("td", { title: fates[fate] },
    tag("span", { class: "key" }, tag("i", { style: `background: var(--${fate})` }), iou.toFixed(4)));
  return tag("table", {}, tag("tr", {}, tag("th", {}, "Level"), tag("th", { colspan: 9 }, "From the nearest on")),
    candidates.map((level, i) => tag("tr", {}, tag("td", {}, levelName(i)), level.map(cell))));
}

function pick(wanted) {
  const index = (wanted + data.objects.length) % data.objects.length, object = data.objects[index];
  byId("object").selectedIndex = index;
  byId("chosen").replaceChildren(highlight(object));
  byId("ious").replaceChildren(iouChart(object));
  byId("verdict").replaceChildren(
    tag("b", {}, `${countOf(data.assigners.atss.positives[index].length, "positive")} of ` +
      `${object.candidates.flat().length} candidates. `),
    "Each bar is a candidate's IoU with the object: the area that they share, over the area that they cover. " +
    `The threshold is the mean of these, ${object.mean.toFixed(3)}, plus their standard deviation.`);
  byId("candidates").replaceChildren(...object.candidates.map((level, i) => levelPanel(object, level, i)));
  byId("iou-table").replaceChildren(iouTable(object));
  const keys = Object.keys(assigners).filter((key) => key in data.assigners);
  const positives = keys.flatMap((key) => data.assigners[key].positives[index]);
  const shared = around([object, ...positives].map(({ box }) => box));
  byId("assigners").replaceChildren(...keys.map((key) => assignerPanel(key, index, shared)));
}

function offerObjects() {
  const area = ({ box: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
  const title = ({ name, box: [x1, y1, x2, y2] }, i) =>
    `${i + 1}: ${name}, ${Math.round(x2 - x1)} x ${Math.round(y2 - y1)}`;
  data.objects.forEach((object, i) => byId("object").append(tag("option", {}, title(object, i))));
  // Small boxes lie on top, so that each can be clicked.
  const bySize = [...data.objects.keys()].sort((a, b) => area(data.objects[b]) - area(data.objects[a]));
  const boxes = bySize.map((i) => {
    const box = outline(data.objects[i].box, { class: "pickable", "data-object": i }, title(data.objects[i], i));
    box.addEventListener("click", () => pick(i));
    return box;
  });
  byId("picker").append(photoWindow(wholePhoto, [boxes, svg("g", { id: "chosen" })]));
  const step = (by) => pick(byId("object").selectedIndex + by);
  byId("object").addEventListener("change", () => step(0));
  byId("previous").addEventListener("click", () => step(-1));
  byId("next").addEventListener("click", () => step(1));
  document.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.matches("input, select, .table")) step(by);
  });
  const offCentre = data.objects.map(({ box: [x1, y1, x2, y2] }) =>
    Math.hypot(x1 + x2 - data.width, y1 + y2 - data.height));
  pick(offCentre.indexOf(least(offCentre)));
}
offerObjects();
)js";

}  // namespace pomona::explaining
