import { copyFile, mkdir, rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../platform/posefold_web/static/posefold";
await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: {
    pages: "src/pages/main.ts",
    review: "src/review/main.ts",
    rig: "src/rig/main.ts",
    charts: "src/charts/main.ts",
    api: "src/api-docs.ts",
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
for (const bundled of ["three", "mediabunny", "uplot", "tus-js-client"]) {
  await copyFile(`node_modules/${bundled}/LICENSE`, `${outdir}/${bundled}.LICENSE.txt`);
}

// The pose networks come from Google's npm package. Its packed assets are the detector's file, whole.
const [pose, models] = ["node_modules/@mediapipe/pose", "../tracking/posefold/perception/keypoints/models"];
await mkdir(models, { recursive: true });
await copyFile(`${pose}/pose_solution_packed_assets.data`, `${models}/pose_detection.tflite`);
await copyFile(`${pose}/pose_landmark_full.tflite`, `${models}/pose_landmark_full.tflite`);
// That package lacks the text of its licence, Apache-2.0, and TypeScript has the same.
await copyFile("node_modules/typescript/LICENSE", `${models}/LICENSE.txt`);
