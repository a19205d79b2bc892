// The reference for monocart_agreement.py: sums V8's deltas with c8's merger, and asks monocart about each sum.
const fs = require("node:fs");
const { mergeScriptCovs } = require("@bcoe/v8-coverage");
const { CoverageReport } = require("monocart-coverage-reports");

const KINDS = ["lines", "statements", "branches", "functions"];
const { sources, steps } = JSON.parse(fs.readFileSync("recording.json", "utf8"));
const sums = new Map();
const verdicts = new Map();

async function judge(id) {
  const report = new CoverageReport({ reports: [["none"]], logging: "off", outputDir: "report" });
  // Both sides judge the script as it ran, so the map's address is spoiled, keeping every offset.
  const source = sources[id].replaceAll("sourceMappingURL", "sourceMappingOFF");
  await report.add([{ ...structuredClone(sums.get(id)), source }]);
  const [file] = (await report.generate()).files;
  const units = KINDS.slice(1).flatMap((kind) =>
    file.data[kind].filter((unit) => unit.count > 0).map((unit) => `${kind} ${unit.start} ${unit.end} ${!!unit.none}`),
  );
  return { counts: KINDS.map((kind) => file.summary[kind].covered), units: new Set(units) };
}

function add({ script, functions }) {
  const delta = { scriptId: script, url: `script-${script}.js`, functions };
  sums.set(script, sums.has(script) ? mergeScriptCovs([sums.get(script), delta]) : delta);
}

async function main() {
  const results = [];
  for (const phases of steps) {
    const result = { rise: 0, fresh: [] };
    for (const { paid, deltas } of phases) {
      deltas.forEach(add);
      for (const id of new Set(deltas.map((delta) => delta.script))) {
        const before = verdicts.get(id) ?? { counts: [0, 0, 0, 0], units: new Set() };
        const after = await judge(id);
        verdicts.set(id, after);
        if (!paid) continue;
        after.counts.forEach((count, kind) => (result.rise += count - before.counts[kind]));
        for (const unit of after.units) {
          const [kind, start] = unit.split(" ");
          if (!before.units.has(unit)) result.fresh.push(`${kind}: ${sources[id].slice(+start, +start + 60)}`);
        }
      }
    }
    results.push(result);
  }
  const totals = KINDS.map((_, kind) => [...verdicts.values()].reduce((sum, each) => sum + each.counts[kind], 0));
  fs.writeFileSync("verdicts.json", JSON.stringify({ steps: results, totals }));
}

main();
