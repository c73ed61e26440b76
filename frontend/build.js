import { copyFile, rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../platform/posefold_web/static/posefold";
await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: {
    pages: "src/pages/main.ts",
    review: "src/review/main.ts",
    theme: "src/theme.css",
    icon: "src/icon.svg",
  },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".svg": "copy" },
  legalComments: "linked",
});
for (const bundled of ["three", "mediabunny", "uplot"]) {
  await copyFile(`node_modules/${bundled}/LICENSE`, `${outdir}/${bundled}.LICENSE.txt`);
}
