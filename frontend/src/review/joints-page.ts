import { find } from "../dom";
import { COLOURS, type Evaluation } from "./data";
import { FramePlot } from "./frame-plot";
import { Scene } from "./scene";
import { type Run, startPlayer, withWebGl } from "./transport";

/** The page of a run that measured the joints in the room. */
export function reviewJoints(run: Run, evaluation: Evaluation | null): void {
  const { data, poses, views } = run;
  const scene = withWebGl(() => new Scene(find("#scene"), data, poses));
  const errors = evaluation?.by_frame_mm;
  const plot =
    errors &&
    new FramePlot(find("#errors"), [{ values: errors, colour: COLOURS.reference }], data.firstFrame, (frame) =>
      player.seek(frame),
    );
  const showReference = document.querySelector<HTMLInputElement>("#show-reference");
  const player = startPlayer(run, (frame) => {
    const [found, reference] = [poses.found(frame), poses.reference(frame)];
    for (const view of views) view.draw(view.project(found), showReference?.checked ? view.project(reference) : null);
    scene?.draw(found, reference);
    plot?.mark(frame);
    return [errors?.[frame]?.toFixed(0).concat(" mm")];
  });
  showReference?.addEventListener("change", () => player.seek(player.frame));
}
