// Scores all pairs with Dolos and writes them as CSV (a, b, score).
// Usage: node code_dolos.mjs DOLOS_FOLDER CODE_FOLDER OUT.csv [KGRAM WINDOW]
// DOLOS_FOLDER is where `npm install @dodona/dolos-lib` was run.
import { readdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";

const [home, folder, out, kgram, window] = process.argv.slice(2);
const library = resolve(home, "node_modules/@dodona/dolos-lib/dist/index.js");
const { Dolos } = await import(pathToFileURL(library));

const paths = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith(".java"))
  .map((name) => join(folder, name));
const settings = kgram ? { kgramLength: Number(kgram), kgramsInWindow: Number(window) } : {};
const report = await new Dolos({ language: "java", ...settings }).analyzePaths(paths);

const cell = (file) => `"${relative(folder, file.path).split(sep).join("/").replaceAll('"', '""')}"`;
const rows = report.allPairs().map((pair) => `${cell(pair.leftFile)},${cell(pair.rightFile)},${pair.similarity}`);
writeFileSync(out, ["a,b,score", ...rows, ""].join("\n"));
