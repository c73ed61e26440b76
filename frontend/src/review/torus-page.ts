import { find } from "../dom";
import type { Pixels } from "./camera-view";
import { type ByFrame, COLOURS, download, type Evaluation, type TorusData } from "./data";
import { FramePlot } from "./frame-plot";
import { Scene } from "./scene";
import { Silhouettes } from "./silhouettes";
import { TorusView, type Trajectory } from "./torus-view";
import { type Run, startPlayer, withWebGl } from "./transport";

const FOUND_COLOUR = "#c08bff";

/** The page of a run that found a view and a phase in each frame. */
export async function reviewTorus(run: Run, torus: TorusData, evaluation: Evaluation | null): Promise<void> {
  const { data, poses, views } = run;
  const [found, pixels]: [Trajectory, Float32Array] = await Promise.all([
    download(torus.trajectory).then((response) => response.json()),
    download(torus.pixels).then(async (response) => new Float32Array(await response.arrayBuffer())),
  ]);
  const seek = (frame: number) => player.seek(frame);
  // Without a calibration there is no true view, and the true phase is drawn at the estimated one.
  const truth = evaluation?.true_phase && {
    viewDeg: evaluation.true_view_deg ?? found.viewDeg,
    phase: evaluation.true_phase,
  };
  const view = withWebGl(() => new TorusView(find("#torus"), found, truth ?? null, seek));
  const scene = withWebGl(() => new Scene(find("#scene"), data, poses));
  const silhouettes = new Silhouettes(torus, [...find("#silhouettes").querySelectorAll("canvas")]);

  const plots: FramePlot[] = [];
  function plot(name: string, values?: ByFrame, trueValues?: ByFrame, period?: number): void {
    if (!values) return;
    const series = [{ values, colour: FOUND_COLOUR }];
    if (trueValues) series.unshift({ values: trueValues, colour: COLOURS.reference });
    const figure = find(`#plot-${name}`);
    figure.hidden = false;
    plots.push(new FramePlot(find("div", figure), series, data.firstFrame, seek, period));
  }
  plot("view", found.viewDeg, evaluation?.true_view_deg, 360);
  plot("phase", found.phase, evaluation?.true_phase, 1);
  plot("view-error", evaluation?.by_frame_view_deg);
  plot("phase-error", evaluation?.by_frame_phase_pct);
  plot("pose-error", evaluation?.by_frame_mm);

  function jointsIn(frame: number, camera: number): Pixels {
    const first = 2 * data.joints.length * (frame * views.length + camera);
    if (Number.isNaN(pixels[first])) return null;
    return data.joints.map((_, joint) => [pixels[first + 2 * joint], pixels[first + 2 * joint + 1]]);
  }

  function show(frame: number): (string | undefined)[] {
    for (const [camera, video] of views.entries()) video.draw(jointsIn(frame, camera), null);
    scene?.draw(poses.found(frame), poses.reference(frame));
    view?.mark(frame);
    silhouettes.draw(frame);
    for (const each of plots) each.mark(frame);
    const [viewDeg, phase] = [found.viewDeg[frame], found.phase[frame]];
    return [viewDeg === null ? undefined : `view ${viewDeg.toFixed(0)}°`, `phase ${phase?.toFixed(2)}`];
  }

  const player = startPlayer(run, show, (frame) => silhouettes.load(frame));
}
