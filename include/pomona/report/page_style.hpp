// The one style sheet of every page.
#pragma once

namespace pomona::html {

inline constexpr const char* page_style = R"css(
:root {
  --ink: #20261f; --soft: #596357; --line: #dfe3da; --paper: #f6f6f1; --accent: #b3312c;
  --positive: #14d183; --outside: #ffa41c; --taken: #c77dff; --low: #aab3b8; --chosen: #ffe600;
  --wrong: #38b6ff; --missed: #ffe600;
}
* { box-sizing: border-box; }
body {
  max-width: 1240px; margin: 0 auto; padding: 28px 20px 60px;
  font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 30px; line-height: 1.2; }
h2 { margin: 0; font-size: 21px; }
header p { margin: 6px 0; color: var(--soft); }
header .brand { color: var(--accent); font-weight: 700; letter-spacing: .08em; text-transform: uppercase; }
section { margin-top: 20px; padding: 20px 22px; border: 1px solid var(--line); border-radius: 10px; background: #fff; }
.purpose { margin: 4px 0 16px; color: var(--soft); }
.note { margin: 10px 0; padding: 8px 14px; border-left: 4px solid var(--outside); background: #fff7e6; }

.facts { display: flex; flex-wrap: wrap; gap: 12px; margin: 16px 0; padding: 0; list-style: none; }
.facts li {
  flex: 1 1 140px; padding: 10px 14px; border: 1px solid var(--line); border-radius: 10px;
  color: var(--soft); background: #fff;
}
.facts b { display: block; color: var(--ink); font-size: 24px; line-height: 1.25; }

.panels { display: flex; flex-wrap: wrap; gap: 18px; margin: 12px 0; }
.panels > * { flex: 1 1 200px; min-width: 0; }
.panels > :has(.chart, .table) { flex-basis: 420px; }
.panels > :has(#picker) { flex-basis: 330px; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr)); gap: 18px; }
.gallery > div { cursor: zoom-in; }
.gallery > div image { filter: brightness(.8); }
.gallery > div b { display: block; }
.gallery > div:focus { grid-column: 1 / -1; outline: none; cursor: default; }
.tile { display: flex; align-items: center; gap: 22px; }
.tile .chosen { fill: #ffe60055; stroke-width: 4; }
.tile .photo { flex: 0 0 30%; min-width: 0; }
figure { margin: 0; }
figcaption { margin-top: 6px; color: var(--soft); font-size: 13.5px; }
figcaption b { color: var(--ink); }
.chart polyline:not([stroke="#ddd"]) { stroke-width: 2.5; }
.chart svg, svg.chart { display: block; width: 100%; max-height: 440px; font: 15px system-ui, sans-serif; }

.photo { display: block; width: 100%; max-height: 85vh; border-radius: 6px; background: #1b1f1b; }
.photo rect, .photo path { fill: none; stroke-width: 2; vector-effect: non-scaling-stroke; pointer-events: all; }
.photo path { stroke-width: 7; stroke-linecap: round; }
.photo .label { stroke: #fff; stroke-width: 1.25; stroke-dasharray: 4 3; }
.photo .right, .photo .positive { stroke: var(--positive); }
.photo .wrong { stroke: var(--wrong); }
.photo .missed { stroke: var(--missed); }
.photo .chosen { stroke: var(--chosen); stroke-width: 2.5; }
.photo .outside { stroke: var(--outside); }
.photo .taken { stroke: var(--taken); }
.photo .low { stroke: #eef1f3; }
.photo .thin rect { stroke-width: 1; }
.photo .faint { opacity: .7; }
.photo .pickable { stroke: #fff; stroke-width: 1.5; cursor: pointer; }
.photo .pickable:hover { fill: #fff4; }
.photo .dim { filter: brightness(.62); }
.photo .grey { filter: grayscale(1) brightness(.75); }
.photo .heat { image-rendering: pixelated; }

.key { display: inline-block; margin-right: 12px; color: var(--soft); font-size: 13.5px; }
.key i {
  display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 3px; outline: 1px solid #0003;
}
.scale { display: flex; align-items: center; gap: 8px; margin-top: 6px; font-size: 12px; white-space: nowrap; }
.scale i { flex: 1; height: 8px; border-radius: 4px; }
.bar {
  display: inline-block; width: 90px; height: 9px; margin-left: 8px; border-radius: 3px; background: var(--paper);
}
.bar i { display: block; height: 100%; border-radius: 3px; background: var(--accent); }
.chip {
  margin-left: 5px; padding: 1px 7px; border-radius: 9px; font-size: 12px; white-space: nowrap; background: #dcf5e8;
}

.table { max-height: 460px; overflow: auto; }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
th { position: sticky; top: 0; color: var(--soft); background: #fff; white-space: normal; overflow-wrap: normal; }
th:first-child, td:first-child { min-width: 9em; text-align: left; white-space: normal; }
summary { margin-top: 8px; color: var(--soft); cursor: pointer; }

.controls { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 14px; }
.controls.sticky {
  position: sticky; top: 0; z-index: 1; margin-top: 20px; padding: 8px 14px;
  border-radius: 10px; color: #fff; background: var(--ink);
}
button, select {
  max-width: 100%; padding: 4px 12px; border: 1px solid var(--line); border-radius: 6px;
  font: inherit; background: #fff;
}
input { accent-color: var(--accent); }
.readout { min-height: 1.5em; margin: 0; font-variant-numeric: tabular-nums; }
)css";

}  // namespace pomona::html
