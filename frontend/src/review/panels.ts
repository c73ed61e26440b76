import { find, make } from "../dom";
import { address } from "./address";
import { COLOURS, type Point, plainName, type ReviewData, RUN_COLOURS } from "./data";
import type { Run } from "./run";

const TAIL_FRAMES = 12;
const LEVELS = ["Whole body", "Halves", "Limbs", "Segments"];

export function bindTabs(onChange: () => void): void {
  const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
  for (const tab of tabs) tab.onclick = () => choose(tab);
  function choose(chosen: HTMLElement): void {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen);
      find(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== chosen;
    }
    address.set("tab", chosen === tabs[0] ? null : chosen.id.replace("tab-", ""));
    onChange();
  }
  choose(tabs.find((tab) => tab.id === `tab-${address.text("tab")}`) ?? tabs[0]);
}

/** Add the problems of scoring to the run's own warnings, which are folded away behind their count. */
export function showWarnings({ summary }: Run): void {
  const fold = find("#warnings");
  fold.append(...summary.problems.map((text) => make("p", { className: "notice" }, text)));
  const count = fold.querySelectorAll(".notice").length;
  find("summary", fold).textContent = count === 1 ? "1 warning" : `${count} warnings`;
  fold.hidden = !count;
}

/** Which runs are shown, and their errors by joint: over the run, or in this frame. Returns its update. */
export function runsPanel(data: ReviewData, runs: Run[]): (frame: number) => void {
  const ids = runs.map((run) => run.data.id);
  const show = (chosen: string[]) => location.assign(address.of(chosen));
  for (const [index, row] of [...document.querySelectorAll("#shown-runs li")].entries()) {
    find(".swatch", row).style.background = RUN_COLOURS[index];
    const others = ids.filter((id) => id !== ids[index]);
    row.querySelector("[data-hide]")?.addEventListener("click", () => show(others));
    row.querySelector("[data-review]")?.addEventListener("click", () => show([ids[index], ...others]));
  }
  const adding = document.querySelector<HTMLSelectElement>("#add-run");
  adding?.addEventListener("change", () => show([...ids, adding.value]));
  showWarnings(runs[0]);

  const [table, scope] = [find("#joint-errors"), find<HTMLSelectElement>("#error-scope")];
  table.hidden = !runs.some((run) => run.summary.jointErrors);
  const cells = data.joints.map(() => runs.map(() => make("td", { className: "number" })));
  for (const row of cells)
    for (const [index, cell] of row.entries()) cell.style.setProperty("--colour", RUN_COLOURS[index]);
  find("tbody", table).append(
    ...data.joints.map((name, joint) => make("tr", {}, make("th", {}, plainName(name)), ...cells[joint])),
  );
  let shown: number | "mean" | null = null;
  let latest = 0;
  function update(frame: number): void {
    latest = frame;
    const wanted = scope.value === "mean" ? "mean" : frame;
    if (wanted === shown || !table.offsetParent) return;
    shown = wanted;
    const errors = runs.map((run) => {
      const [pose, truth] = [run.pose(frame), run.pose(frame, "reference")];
      return wanted === "mean" ? run.summary.jointErrors : pose && truth?.map((joint, n) => joint.distanceTo(pose[n]));
    });
    const most = Math.max(50, ...errors.flatMap((own) => own?.map((mm) => mm || 0) ?? []));
    for (const [joint, row] of cells.entries()) {
      for (const [index, cell] of row.entries()) {
        const mm = errors[index]?.[joint] ?? Number.NaN;
        cell.textContent = Number.isNaN(mm) ? "–" : mm.toFixed(0);
        cell.style.setProperty("--share", `${(100 * (mm || 0)) / most}%`);
      }
    }
  }
  scope.onchange = () => update(latest);
  return update;
}

/** Each level's manifolds of the nearest action, with the pose moving on them. Returns its update. */
export function manifoldsPanel(run: Run): (frame: number) => void {
  const [panel, title, { nodes, curves }] = [find("#panel-manifolds"), find("#manifold-action"), run.summary];
  const canvases = nodes.map(() => make("canvas", { width: 128, height: 96 }));
  for (const [level, name] of curves.length ? LEVELS.entries() : []) {
    const figures = nodes.flatMap((node, n) =>
      node.level === level + 1 ? [make("figure", {}, canvases[n], make("figcaption", {}, plainName(node.name)))] : [],
    );
    panel.append(make("h3", {}, `Level ${level + 1}: ${name}`), make("div", { className: "manifolds" }, ...figures));
  }
  return (frame) => {
    if (panel.hidden) return;
    const now = run.onManifolds(frame);
    const action = curves[now?.[0] ?? 0];
    if (!action) title.textContent = "This run used no action, so it has no manifolds.";
    else
      title.textContent = now
        ? `The pose on ${action.action}${run.action(frame) === "other" ? ", which it does not fit" : ""}`
        : "There is no pose in this frame.";
    const tail = Array.from({ length: TAIL_FRAMES }, (_, back) => run.onManifolds(frame - back)).filter(
      (row) => now && row?.[0] === now[0],
    );
    for (const [node, curve] of action?.points.entries() ?? []) {
      const points = tail.map((row): Point => [row?.[1 + 2 * node] ?? 0, row?.[2 + 2 * node] ?? 0]);
      drawManifold(canvases[node], action.cyclic ? [...curve, curve[0]] : curve, points);
    }
  };
}

/** `tail` starts at the current pose. */
function drawManifold(canvas: HTMLCanvasElement, curve: Point[], tail: Point[]): void {
  const [context, sides] = [canvas.getContext("2d") as CanvasRenderingContext2D, [canvas.width, canvas.height]];
  const limits = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...curve.map((point) => point[axis]))));
  const place = (point: Point) =>
    limits.map(
      ([least, most], axis) =>
        Math.min(Math.max(0.15 + (0.7 * (point[axis] - least)) / (most - least), 0.06), 0.94) * sides[axis],
    ) as Point;
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (const [points, strokeStyle] of [
    [curve, COLOURS.quiet],
    [tail, `${COLOURS.right}99`],
  ] as const) {
    Object.assign(context, { strokeStyle, lineWidth: 2.5 }).beginPath();
    for (const point of points) context.lineTo(...place(point));
    context.stroke();
  }
  if (!tail.length) return;
  Object.assign(context, { fillStyle: COLOURS.right }).beginPath();
  context.arc(...place(tail[0]), 6, 0, 2 * Math.PI);
  context.fill();
}
