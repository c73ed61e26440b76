import { type Chunks, rowsOf } from "../chunks";
import type { TorusData } from "../data";

// Distances are enlarged first and cut at zero afterwards, which gives a smooth outline from a small image.
const ENLARGED = 4;

/** The observed and the synthesised silhouette. */
export class Silhouettes {
  readonly rows: Chunks<ArrayBuffer>;
  private readonly area: number;

  constructor(
    private readonly torus: TorusData,
    private readonly canvases: HTMLCanvasElement[],
  ) {
    const [rows, columns] = torus.figureShape;
    this.area = rows * columns;
    this.rows = rowsOf(torus.silhouettes, 2 * this.area, 128);
    for (const canvas of canvases) Object.assign(canvas, { width: ENLARGED * columns, height: ENLARGED * rows });
  }

  draw(frame: number | null): void {
    const row = frame !== null && this.rows.at(frame);
    for (const [kind, canvas] of this.canvases.entries()) {
      const distances = row
        ? new Int8Array(row[0], (2 * row[1] + kind) * this.area)
        : new Int8Array(this.area).fill(-127);
      canvas.getContext("2d")?.putImageData(this.enlarged(distances, canvas), 0, 0);
    }
  }

  private enlarged(distances: Int8Array, { width, height }: HTMLCanvasElement): ImageData {
    const [rows, columns] = this.torus.figureShape;
    const image = new ImageData(width, height);
    image.data.fill(230);
    const across = (at: number, share: number) => distances[at] * (1 - share) + distances[at + 1] * share;
    for (let pixel = 0; pixel < width * height; pixel++) {
      const x = ((pixel % width) * (columns - 1)) / width;
      const y = (Math.floor(pixel / width) * (rows - 1)) / height;
      const at = Math.floor(y) * columns + Math.floor(x);
      const distance = across(at, x % 1) * (1 - (y % 1)) + across(at + columns, x % 1) * (y % 1);
      image.data[4 * pixel + 3] = 128 + 16 * distance;
    }
    return image;
  }
}
