import { find } from "../../dom";
import type { ReviewData } from "../data";
import { CameraView } from "./camera-view";

/** Width and height, in proportion, of the room that a person usually needs. */
const PERSON = [4, 5];

/** Put a view of each camera into the page, in as many columns as make them largest. */
export function openViews(data: ReviewData): CameraView[] {
  const [grid, views] = [find("#views"), data.cameras.map((camera) => new CameraView(data, camera))];
  grid.append(...views.map((view) => view.element));
  new ResizeObserver(() => arrange(views)).observe(grid);
  arrange(views);
  return views;
}

export function arrange(views: CameraView[]): void {
  const [grid, shown] = [find("#views"), views.filter((view) => !view.element.hidden)];
  const areaWith = (columns: number) => {
    const [width, height] = [grid.clientWidth / columns, grid.clientHeight / Math.ceil(shown.length / columns)];
    const shapes = shown.map((view) => (view.follows ? PERSON : view.camera.size));
    return shapes.reduce((sum, [across, down]) => sum + Math.min(width / across, height / down), 0);
  };
  const [best = 1] = shown.map((_, index) => index + 1).sort((a, b) => areaWith(b) - areaWith(a));
  grid.style.setProperty("--columns", String(best));
}

/** Resolves to what shows all the pictures. Each view is waited for, even if another fails. */
export async function fetchPictures(
  views: CameraView[],
  frame: number,
  others: Promise<unknown>[],
): Promise<() => void> {
  const pictures = views.map((view) => view.fetch(frame));
  await Promise.allSettled([...pictures, ...others]);
  const [commits] = await Promise.all([Promise.all(pictures), ...others]);
  return () => {
    for (const commit of commits) commit();
  };
}
