#pragma once

#include <string_view>

namespace fabmark::results {

// The colours of lines stay apart for the commonest kinds of colour blindness.
inline constexpr std::string_view report_style = R"css(
:root { --page: #f4f5f7; --panel: #fff; --ink: #1c2330; --faint: #5d6778; --rule: #e1e4ea;
        --bad: #c0272d; --good: #17753a; --doubt: #946200; --launch: #1f7ac2; color-scheme: light dark }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --panel: #1b2029; --ink: #e4e8ef; --faint: #9aa4b5; --rule: #303846;
          --bad: #ff7b7b; --good: #5fd38a; --doubt: #e5b94e; --launch: #5aa9e6 }
}
body { margin: 0 auto; max-width: 1320px; padding: 12px; background: var(--page); color: var(--ink);
       font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 8px 4px 14px }
h2 { font-size: 17px; margin: 0 0 8px }
section { background: var(--panel); border: 1px solid var(--rule); border-radius: 8px; padding: 14px; margin-bottom: 12px }
@media (max-width: 480px) { body { padding: 4px } section { padding: 8px } }
p { margin: 6px 0; color: var(--faint) }
.finding { color: var(--ink); font-weight: 600 }
.caveats { margin: 0 0 8px; padding-left: 18px; font-size: 13px }
summary { cursor: pointer; color: var(--faint); margin-top: 4px }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 3px 14px 3px 0; border-bottom: 1px solid var(--rule); white-space: nowrap;
         vertical-align: top }
th { color: var(--faint); font-weight: 600 }
td.prose { white-space: normal; min-width: 130px }
.figure { text-align: right }
.slower { color: var(--bad); font-weight: 600 }
.unclear, .caveats { color: var(--doubt) }
.faster { color: var(--good) }
/* Columns that stay empty are kept, so that every chart, and so its text, has the same size. */
.charts { display: grid; gap: 8px 20px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)) }
figure { margin: 0; max-width: 440px; container-type: inline-size }
figcaption { font-size: 13px; color: var(--faint); margin: 4px 0; min-height: 2.9em }
figcaption b { display: block; color: var(--ink) }
svg { width: 100%; display: block }
text { font-size: 13px; fill: var(--faint); text-anchor: middle }
text.start { text-anchor: start }
text.end { text-anchor: end }
text.value { fill: #1c2330; pointer-events: none }
.grid { stroke: var(--rule) }
.level { stroke: var(--faint); stroke-dasharray: 4 3 }
polyline { fill: none; stroke: var(--line); stroke-width: 1.8; stroke-linejoin: round; stroke-dasharray: var(--dash) }
polygon { fill: var(--line); opacity: .13; pointer-events: none }
.dots { fill: none; stroke: var(--line); stroke-width: 3; stroke-linecap: round }
.ring { fill: transparent; stroke: var(--bad); stroke-width: 1.2 }
.fit { stroke: var(--ink); stroke-width: 2 }
.change { stroke: currentColor; stroke-width: 1.5; stroke-dasharray: 4 3 }
.launch { --line: var(--launch); opacity: .7 }
.limit { stroke: var(--bad); stroke-width: 2 }
.beyond { fill: var(--bad); opacity: .1 }
.notes { list-style: none; margin: 0; padding: 0; font-size: 13px }
.notes li { font-weight: 400; padding-left: 24px; text-indent: -24px }
.notes li::before { content: ""; display: inline-block; width: 18px; margin: 0 6px 3px 0; border-top: 2px dashed }
.notes .limit::before { border-top: 2px solid var(--bad) }
.accepted { color: var(--faint) }
.bar { position: relative; display: flex; justify-content: space-between; gap: 12px; padding: 3px 0 13px;
       font-size: 3.25cqw } /* as the text of a chart: 13 of its 400 units */
.bar b { white-space: nowrap }
.bar i { position: absolute; bottom: 3px; height: 8px; background: var(--line, var(--good)) }
.computing { --line: #a9b0bb }
.bar u { position: absolute; bottom: 0; height: 14px; border-left: 2px solid var(--ink) }
.missed { color: var(--bad); stroke: var(--bad); stroke-width: 2 }
.missed i { background: var(--bad) }
circle { fill: var(--line) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; list-style: none; margin: 0 0 4px; padding: 0; font-size: 13px }
.legend label { cursor: pointer }
.legend input { accent-color: var(--line); margin: 0 4px 0 0; vertical-align: -2px }
.legend svg { display: inline; width: 30px; height: 8px; margin-right: 5px }
/* The page runs no script: a box in a legend hides its line, and a point shows its figure, by these rules. */
.point circle { stroke: transparent; stroke-width: 10 }
.point text { display: none; fill: var(--ink); font-weight: 600; paint-order: stroke; stroke: var(--panel); stroke-width: 4 }
.point:hover text, .point:focus text { display: block }
.point:hover circle, .point:focus circle { stroke: var(--line); stroke-width: 4 }
.point:focus { outline: none }
:is(section, figure):has(> .legend .l0 input:not(:checked)) g.l0,
:is(section, figure):has(> .legend .l1 input:not(:checked)) g.l1,
:is(section, figure):has(> .legend .l2 input:not(:checked)) g.l2,
:is(section, figure):has(> .legend .l3 input:not(:checked)) g.l3,
:is(section, figure):has(> .legend .l4 input:not(:checked)) g.l4,
:is(section, figure):has(> .legend .l5 input:not(:checked)) g.l5,
:is(section, figure):has(> .legend .l6 input:not(:checked)) g.l6,
:is(section, figure):has(> .legend .l7 input:not(:checked)) g.l7 { display: none }
.d1 { --dash: 8 3 } .d2 { --dash: 2 3 } .d3 { --dash: 8 3 2 3 }
.pale { filter: saturate(.45) brightness(1.35) }
.rows { display: grid; gap: 8px 14px; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr)); font-size: 12px; margin: 10px 0 }
.rows div { display: flex; flex-direction: column; justify-content: end; font-weight: 400; --line: currentColor }
.rows svg { border-bottom: 1px solid var(--rule) }
.rows polyline { stroke-width: 1.1 }
.sheet h2 { font-size: 22px }
.sheet h3 { font-size: 15px; margin: 12px 0 0 }
.sheet .finding { font-size: 17px }
.advice { color: var(--ink) }
@page { size: A4; margin: 12mm }
@media print {
  :root { --page: #fff; print-color-adjust: exact }
  body { padding: 0 }
  section { border: none; padding: 4px }
  figure, tr { break-inside: avoid }
  h2 { break-after: avoid }
  th, td { white-space: normal; overflow-wrap: normal; font-size: 10px; padding-right: 6px }
  .charts { grid-template-columns: 1fr 1fr }
  .sheet { break-after: page }
}
.c0 { --line: #1f7ac2 } .c1 { --line: #e0661b } .c2 { --line: #0f9d78 } .c3 { --line: #c565a6 }
.c4 { --line: #c9a10a } .c5 { --line: #62b8e8 } .c6 { --line: #7d63d1 } .c7 { --line: #858c96 }
)css";

}  // namespace fabmark::results
