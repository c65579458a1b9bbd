// The script that draws a segmenter's channel and spatial gates.
#pragma once

namespace pomona::explaining {

inline constexpr const char* gates_script = R"js(
function channelBars(gates) {
  const width = 360, height = 70, step = width / gates.length;
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, style: "margin-top: 8px" },
    svg("rect", { width, height, fill: "var(--paper)" }),
    gates.map((gate, i) => svg("rect", {
      x: i * step, width: 0.8 * step, y: height * (1 - gate), height: height * gate, fill: "var(--accent)",
    }, svg("title", {}, `Channel ${i}: ${gate.toFixed(4)}`))));
}

function modulePanel(module) {
  const { name, stride, columns, channel, spatial } = module, readout = tag("p", { class: "readout" });
  const onCell = (cell) => readout.replaceChildren(
    `Row ${Math.floor(cell / columns)}, column ${cell % columns}: ${spatial[cell].toFixed(4)}`);
  return figure([heatMap(module, spatial, { low: least(spatial), high: most(spatial), onCell }), channelBars(channel)],
    `${name}.`, `A spatial gate every ${stride} pixels, and ${channel.length} channel gates from ` +
    `${least(channel).toFixed(2)} to ${most(channel).toFixed(2)}.`, readout);
}

byId("gates").append(figure(photoWindow(wholePhoto, [], ""), "What the network sees."), ...data.gates.map(modulePanel));
)js";

}  // namespace pomona::explaining
