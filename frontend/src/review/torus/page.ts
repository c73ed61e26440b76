import { Vector3 } from "three";
import { find } from "../../dom";
import { address } from "../address";
import { rowsOf } from "../chunks";
import { bindPlayback, Commands } from "../controls";
import { type ByFrame, COLOURS, downloadJson, type Point, type ReviewData, type TorusData } from "../data";
import { floorLines } from "../layers";
import { showWarnings } from "../panels";
import { Player } from "../player";
import { fail, withWebGl } from "../problems";
import { Run } from "../run";
import { bindFollowing, boundsAt, reachOf } from "../views/framing";
import { fetchPictures, openViews } from "../views/grid";
import { Scene } from "../views/scene";
import { FramePlot } from "./frame-plot";
import { Silhouettes } from "./silhouettes";
import { TorusView, type Trajectory } from "./torus-view";

const FOUND_COLOUR = "#c08bff";
const UP_IN_PICTURES = new Vector3(0, -1, 0);

interface Evaluation {
  by_frame_mm: ByFrame;
  by_frame_phase_pct: ByFrame;
  by_frame_view_deg?: ByFrame;
  true_phase: ByFrame;
  true_view_deg?: ByFrame;
}

/** The page of a run that found a view and a phase in each frame. Its own files count from its first frame. */
export async function reviewTorus(data: ReviewData, torus: TorusData): Promise<void> {
  const views = openViews(data);
  const [run, found, evaluation] = await Promise.all([
    Run.open(data.runs[0]),
    downloadJson<Trajectory>(torus.trajectory),
    torus.evaluation ? downloadJson<Evaluation>(torus.evaluation) : null,
  ]);
  const { firstFrame, frameCount, capsules } = run.summary;
  showWarnings(run);
  const valuesEach = 2 * data.joints.length;
  const pixels = rowsOf(torus.pixels, 4 * valuesEach * views.length, 128);
  const silhouettes = new Silhouettes(torus, [...find("#silhouettes").querySelectorAll("canvas")]);
  const reach = reachOf(data);
  const ownParts = (frame: number) => [
    pixels.loadAround(frame - firstFrame, reach, frameCount),
    silhouettes.rows.loadAround(frame - firstFrame, 0, frameCount),
  ];
  const player = new Player(
    data.frameCount,
    data.fps,
    (frame) => fetchPictures(views, frame, [run.load(frame, reach), ...ownParts(frame)]),
    fail,
  );
  player.range = [firstFrame, firstFrame + frameCount - 1];
  const seek = (own: number) => player.seek(firstFrame + own);

  // Without a calibration there is no true view, and the true phase is drawn at the estimated one.
  const truth = evaluation && { viewDeg: evaluation.true_view_deg ?? found.viewDeg, phase: evaluation.true_phase };
  const torusView = withWebGl(() => new TorusView(find("#torus"), found, truth, seek));
  const scene = withWebGl(
    () => new Scene(find("#scene"), data, new Vector3(), { floor: floorLines(run, 2), capsules }),
  );

  const plots: FramePlot[] = [];
  function plot(name: string, values?: ByFrame, trueValues?: ByFrame, period?: number): void {
    if (!values) return;
    const series = [{ values, colour: FOUND_COLOUR }];
    if (trueValues) series.unshift({ values: trueValues, colour: COLOURS.reference });
    const figure = find(`#plot-${name}`);
    figure.hidden = false;
    plots.push(new FramePlot(find("div", figure), series, firstFrame, seek, period));
  }
  plot("view", found.viewDeg, evaluation?.true_view_deg, 360);
  plot("phase", found.phase, evaluation?.true_phase, 1);
  plot("view-error", evaluation?.by_frame_view_deg);
  plot("phase-error", evaluation?.by_frame_phase_pct);
  plot("pose-error", evaluation?.by_frame_mm);

  /** In a camera's picture, with z = 0. */
  function pixelsAt(camera: number, frame: number): Vector3[] | null {
    const row = run.covers(frame) && pixels.at(frame - firstFrame);
    const own = row && new Float32Array(row[0], 4 * valuesEach * (row[1] * views.length + camera), valuesEach);
    return own && !Number.isNaN(own[0]) ? data.joints.map((_, n) => new Vector3(own[2 * n], own[2 * n + 1])) : null;
  }
  function drawViews(): void {
    for (const [camera, view] of views.entries()) {
      const bounds = boundsAt(data, (frame) => pixelsAt(camera, frame), player.frame, UP_IN_PICTURES);
      view.subject = bounds && {
        centre: [bounds.centre.x, bounds.centre.y],
        halfWidth: bounds.radius,
        halfHeight: bounds.halfHeight,
      };
      view.draw();
    }
  }
  for (const [camera, view] of views.entries())
    view.overlay = () => view.skeleton(pixelsAt(camera, player.frame)?.map(({ x, y }): Point => [x, y]) ?? []);
  const commands = new Commands();
  const showCounter = bindPlayback(player, data, commands, (frame) => {
    const [viewDeg, phase] = [found.viewDeg[frame - firstFrame], found.phase[frame - firstFrame]];
    if (typeof phase !== "number") return [run.covers(frame) ? "nobody in view" : "not tracked"];
    return [
      run.action(frame),
      viewDeg === null ? undefined : `view ${viewDeg.toFixed(0)}°`,
      `phase ${phase.toFixed(2)}`,
    ];
  });
  bindFollowing(views, commands, drawViews);
  player.onChange = () => {
    const { frame } = player;
    const [pose, spheres] = [run.pose(frame), run.spheres(frame)];
    const skeletons = [{ pose: run.pose(frame, "reference"), colour: COLOURS.reference }, { pose }];
    drawViews();
    scene?.draw(
      { skeletons, pose, spheres, pins: [], trails: [], observed: null, has: (layer) => layer === "solid" },
      boundsAt(data, (at) => run.pose(at), frame, new Vector3(...data.up)),
    );
    torusView?.mark(frame - firstFrame);
    silhouettes.draw(run.covers(frame) ? frame - firstFrame : null);
    for (const each of plots) each.mark(frame - firstFrame);
    showCounter();
    address.set("frame", frame);
  };
  player.seek(address.number("frame") ?? firstFrame);
}
