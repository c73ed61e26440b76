import { address } from "./address";
import type { ReviewData } from "./data";
import type { Run } from "./run";
import type { CameraView } from "./views/camera-view";

/** The pictures to pick a person by, and the frame of an exchange, which follows the player. Returns its update. */
export function peoplePanel({ people }: ReviewData): (frame: number) => void {
  for (const { id, colour } of people) {
    const link = document.querySelector<HTMLAnchorElement>(`#people [data-run="${id}"]`);
    link?.style.setProperty("--colour", colour);
    link?.addEventListener("click", () => link.setAttribute("href", address.of([id])));
  }
  const from = document.querySelector<HTMLInputElement>("#regroup [name=frame]");
  let shown = -1;
  return (frame) => {
    if (from && frame !== shown) from.value = String(frame);
    shown = frame;
  };
}

/** Each person's number, beside their head. */
export function drawNumbers(view: CameraView, { joints }: ReviewData, people: Run[], frame: number): void {
  for (const person of people) {
    const head = person.pose(frame)?.[joints.indexOf("head")];
    if (head) view.text(`    ${person.data.person}`, view.pinhole.project(head), person.data.colour);
  }
}
