// What every page's script draws with. Scripts only show numbers: the library has computed them all.
#pragma once

namespace pomona::explaining {

inline constexpr const char* drawing_script = R"js(
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("numbers").textContent);

// Strings among the children become text, never markup.
const maker = (create) => (name, attributes = {}, ...children) => {
  const element = create(name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of children.flat(Infinity)) element.append(child);
  return element;
};
const tag = maker((name) => document.createElement(name));
const svg = maker((name) => document.createElementNS("http://www.w3.org/2000/svg", name));

const grouped = (count) => count.toLocaleString("en");
const countOf = (count, thing) => `${grouped(count)} ${thing}${count === 1 ? "" : "s"}`;
const least = (values) => values.reduce((a, b) => Math.min(a, b));
const most = (values) => values.reduce((a, b) => Math.max(a, b));
const levelName = (level) => `P${Math.log2(data.levels[level].stride)}`;

const figure = (content, title, ...caption) =>
  tag("figure", {}, content, tag("figcaption", {}, tag("b", {}, title), " ", caption));

// The photo is held once, and each panel shows a window on it.
document.body.append(svg("svg", { width: 0, height: 0 },
  svg("defs", {}, svg("image", { id: "photo", href: data.photo, width: data.width, height: data.height }))));
const wholePhoto = [0, 0, data.width, data.height];
const photoWindow = ([x1, y1, x2, y2], overlay, look = "dim") =>
  svg("svg", { class: "photo", viewBox: `${x1} ${y1} ${x2 - x1} ${y2 - y1}` },
    svg("use", { href: "#photo", class: look }), overlay);

const outline = ([x1, y1, x2, y2], attributes, tooltip = "") =>
  svg("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1, ...attributes }, svg("title", {}, tooltip));

const heatColours = [[20, 11, 52], [106, 23, 110], [204, 66, 72], [250, 160, 20], [252, 255, 164]];
function heatColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (heatColours.length - 1);
  const below = Math.min(Math.floor(place), heatColours.length - 2);
  return heatColours[below].map((low, i) => low + (heatColours[below + 1][i] - low) * (place - below));
}

// A grid of values over the photo. `origin` is where its first cell starts, and `onCell` hears the one pointed at.
function heatMap({ rows, columns, stride }, values, { low, high, origin = 0, onCell }) {
  const canvas = tag("canvas", { width: columns, height: rows });
  const pixels = new ImageData(columns, rows);
  values.forEach((value, cell) => {
    const share = (value - low) / (high - low || 1);
    pixels.data.set([...heatColour(share), 150 + 75 * share], 4 * cell);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  const heat = svg("image", {
    class: "heat", href: canvas.toDataURL(), x: origin, y: origin, width: columns * stride, height: rows * stride,
  });
  const view = photoWindow(wholePhoto, heat, "grey");
  heat.addEventListener("pointermove", (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(view.getScreenCTM().inverse());
    const along = (place, count) => Math.min(Math.max(Math.floor((place - origin) / stride), 0), count - 1);
    onCell(along(y, rows) * columns + along(x, columns));
  });
  const ramp = `background: linear-gradient(90deg, ${heatColours.map((colour) => `rgb(${colour})`)})`;
  const end = (value) => `${Number(value.toPrecision(3))}`;
  return [view, tag("div", { class: "scale" }, end(low), tag("i", { style: ramp }), end(high))];
}
)js";

}  // namespace pomona::explaining
