import { Vector3 } from "three";
import { find, make } from "../dom";
import { address } from "./address";
import { askWhoseToKeep } from "./annotate/conflict";
import { Marks } from "./annotate/marks";
import { annotationPanels } from "./annotate/panels";
import { bindRetrack } from "./annotate/retrack";
import { Store } from "./annotate/store";
import { Tools } from "./annotate/tools";
import { bindPlayback, Commands } from "./controls";
import { Curves } from "./curves";
import type { ReviewData } from "./data";
import { FrameAxis } from "./frame-axis";
import { type Drawing, floorLines, Layers, TRAIL_S } from "./layers";
import { bindTabs, manifoldsPanel, runsPanel } from "./panels";
import { drawNumbers, peoplePanel } from "./people";
import { Player } from "./player";
import { announce, fail, withWebGl } from "./problems";
import { Run } from "./run";
import { Timeline } from "./timeline";
import type { CameraView } from "./views/camera-view";
import { bindFollowing, boundsAt, reachOf, regionOf } from "./views/framing";
import { arrange, fetchPictures, openViews } from "./views/grid";
import { drawLayers } from "./views/overlay";
import { Scene } from "./views/scene";

// With the whole pictures, the 3D view stands back by this much, to show the room.
const ROOM_VIEW = 2.5;

/** The page of a run that measured the joints in the room. */
export async function openWorkbench(data: ReviewData): Promise<void> {
  const views = openViews(data);
  const [runs, company] = await Promise.all(
    [data.runs, data.people.filter(({ id }) => id !== data.runs[0].id)].map((each) => Promise.all(each.map(Run.open))),
  );
  const [run] = runs;
  const people = company.length ? [run, ...company].sort((a, b) => a.data.person - b.data.person) : [];
  const [up, reach] = [new Vector3(...run.summary.floor.up), Math.max(reachOf(data), Math.ceil(TRAIL_S * data.fps))];
  const fetchFrame = (frame: number) =>
    fetchPictures(
      views,
      frame,
      [...runs, ...company].map((each) => each.load(frame, each === run ? reach : 0)),
    );
  const player = new Player(data.frameCount, data.fps, fetchFrame, fail);
  const [commands, store] = [new Commands(), new Store(data)];
  const showCounter = bindPlayback(player, data, commands, (frame) => {
    if (!run.pose(frame))
      return [run.covers(frame) ? (people.length ? "not in view" : "nobody in view") : "not tracked"];
    return [run.action(frame), run.error(frame)?.toFixed(0).concat(" mm")];
  });
  const setRange = bindRange(player, commands, () => timeline.draw());
  const axis = new FrameAxis(find("#timeline"), find("#timeline .playhead"), player, setRange);
  const timeline = new Timeline(player, runs, people, () => store.all(), axis);
  const curves = new Curves(data, player, axis, draw);
  bindDoubts(player, run, commands);
  const maximise = bindMaximising(data, views, player, commands);
  const isFollowing = bindFollowing(views, commands, draw);
  const layers = new Layers(data, runs, company, draw, fail);
  const marks = new Marks(data, views, run, store);
  const tools = new Tools(data, views, marks, player, store, commands, draw, (joint) => curves.choose(joint));
  const updateAnnotations = annotationPanels(data, run, player, store, commands);
  const panels = [runsPanel(data, runs), manifoldsPanel(run), peoplePanel(data)];
  if (data.canEdit)
    bindRetrack(data, store, commands, (poses) => {
      run.preview = poses;
      draw();
    });

  const fixtures = { floor: floorLines(run), capsules: run.summary.capsules };
  let scene: Scene | null = null;
  let drawing: Drawing | null = null;
  for (const [index, view] of views.entries()) {
    view.overlay = () => {
      if (!drawing) return;
      drawLayers(view, index, drawing, fixtures);
      const chosen = drawing.pose?.[data.points.indexOf(curves.joint ?? "")];
      if (chosen) view.dot(view.pinhole.project(chosen), "#ffffff", 8, true);
      if (drawing.has("skeleton")) drawNumbers(view, data, people, player.frame);
      marks.draw(view);
      tools.draw(view);
    };
  }

  function draw(): void {
    const { frame } = player;
    marks.update(frame);
    tools.update();
    drawing = layers.drawing(frame, marks.fixed());
    const bounds = boundsAt(data, (at) => run.pose(at), frame, up);
    for (const view of views) {
      view.subject = bounds && regionOf(bounds, up, view.pinhole, marks.contestedPoints(view));
      view.draw();
    }
    if (!player.playing || scene?.orbit.isDueWhilePlaying())
      scene?.draw(drawing, bounds, isFollowing() ? 1 : ROOM_VIEW);
    for (const update of panels) update(frame);
    find("#building").hidden = !layers.isWaiting(frame);
  }

  player.onChange = () => {
    draw();
    showCounter();
    axis.mark();
    curves.mark();
    address.set("frame", player.frame);
  };
  store.onChange = () => {
    draw();
    timeline.draw();
    updateAnnotations();
  };
  store.onConflict = (mine, theirs) =>
    askWhoseToKeep(mine, theirs, (frame, versions) => {
      const own = views.filter((view) =>
        versions.some(({ data }) => "camera" in data && data.camera === view.camera.name),
      );
      if (own.length && own.every((view) => view.element.hidden)) maximise(null);
      for (const view of own) view.resetZoom(isFollowing());
      player.goTo(frame);
    });
  curves.open();
  bindTabs(store.onChange);
  player.seek(address.number("frame") ?? run.summary.firstFrame);
  void store.start();
  // Starting WebGL can take longer than everything else, so the first picture does not wait for it.
  await new Promise((resolve) => new MutationObserver(resolve).observe(find("#counter"), { childList: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  scene = withWebGl(() => new Scene(find("#scene"), data, new Vector3(...run.summary.centre), fixtures));
  scene?.orbit.onClick((pixel) => {
    const joint = scene.pointAt(pixel);
    if (joint) void curves.choose(joint);
  });
  draw();
}

/** The in and out points. Returns what sets both. */
function bindRange(player: Player, commands: Commands, onChange: () => void): (first: number, last: number) => void {
  const end = player.frameCount - 1;
  const trackLink = document.querySelector<HTMLAnchorElement>("#track-range");
  function set(first: number, last: number): void {
    player.range = [first, last];
    address.set("in", first || null);
    address.set("out", last < end ? last : null);
    find("#range").hidden = !player.hasRange;
    find("#range output").textContent = `${first}–${last}`;
    if (trackLink) trackLink.search = `${trackLink.dataset.query}&frames=${first}:${last + 1}`;
  }
  function change(first: number, last: number): void {
    set(first, last);
    onChange();
  }
  commands.add(
    "I",
    "Set the in point",
    () => change(player.frame, player.range[1] < player.frame ? end : player.range[1]),
    "#set-in",
  );
  commands.add(
    "O",
    "Set the out point",
    () => change(player.range[0] > player.frame ? 0 : player.range[0], player.frame),
    "#set-out",
  );
  commands.add("U", "Clear the in and out points", () => change(0, end), "#clear-range");
  const [first, last] = [address.number("in") ?? 0, address.number("out") ?? end].map(Math.round);
  set(...((0 <= first && first <= last && last <= end ? [first, last] : [0, end]) as [number, number]));
  return change;
}

function bindDoubts(player: Player, run: Run, commands: Commands): void {
  const starts = run.summary.doubtful.map(([first]) => first);
  const go = (frame?: number) =>
    frame === undefined ? announce("No stretch of this run looks doubtful.", "good") : player.goTo(frame);
  commands.add(
    "N",
    "Next doubtful stretch",
    () => go(starts.find((first) => first > player.frame) ?? starts[0]),
    "#next-doubt",
  );
  commands.add("Shift+N", "Previous doubtful stretch", () =>
    go(starts.filter((first) => first < player.frame).at(-1) ?? starts.at(-1)),
  );
}

/** Returns what maximises a view by its name, or with null shows them all. */
function bindMaximising(
  data: ReviewData,
  views: CameraView[],
  player: Player,
  commands: Commands,
): (name: string | null) => void {
  const tiles = new Map<string, HTMLElement>([
    ["3D", find("#scene")],
    ...views.map((view, n) => [data.isDepth && !n ? "depth" : view.camera.name, view.element] as const),
  ]);
  function maximise(name: string | null): void {
    for (const [own, tile] of tiles) {
      tile.hidden = name !== null && own !== name;
      find("button", tile).ariaPressed = String(own === name);
    }
    find("#stage").dataset.only = name === null ? "" : name === "3D" ? "scene" : "view";
    address.set("view", name);
    arrange(views);
  }
  function toggle(name: string | null): void {
    maximise(address.text("view") === name ? null : name);
    player.step(0); // hidden views have no picture
  }
  for (const [index, [name, tile]] of [...tiles].entries()) {
    const title = `Maximise ${name}${index < 10 ? ` (${index})` : ""}`;
    tile.append(
      make("button", { className: "maximise", title, ariaLabel: `Maximise ${name}`, onclick: () => toggle(name) }, "⤢"),
    );
    if (index < 10)
      commands.add(
        String(index),
        ["Maximise the 3D view", "Maximise the first camera; 2 the second, and so on"][index] ?? "",
        () => toggle(name),
      );
  }
  maximise(tiles.has(address.text("view") ?? "") ? address.text("view") : null);
  return maximise;
}
