import { download, type TorusData } from "./data";

const FRAMES_IN_CHUNK = 128;
const CHUNKS_KEPT = 16;
// Distances are enlarged first and cut at zero afterwards, which gives a smooth outline from a small image.
const ENLARGED = 4;

/** The observed and the synthesised silhouette, loaded as they are needed. */
export class Silhouettes {
  private readonly chunks = new Map<number, Int8Array>();
  private readonly area: number;

  constructor(
    private readonly torus: TorusData,
    private readonly canvases: HTMLCanvasElement[],
  ) {
    const [rows, columns] = torus.figureShape;
    this.area = rows * columns;
    for (const canvas of canvases) Object.assign(canvas, { width: ENLARGED * columns, height: ENLARGED * rows });
  }

  async load(frame: number): Promise<void> {
    const chunk = Math.floor(frame / FRAMES_IN_CHUNK);
    if (this.chunks.has(chunk)) return;
    const bytes = FRAMES_IN_CHUNK * 2 * this.area;
    const response = await download(this.torus.silhouettes, {
      Range: `bytes=${chunk * bytes}-${(chunk + 1) * bytes - 1}`,
    });
    this.chunks.set(chunk, new Int8Array(await response.arrayBuffer()));
    for (const oldest of [...this.chunks.keys()].slice(0, -CHUNKS_KEPT)) this.chunks.delete(oldest);
  }

  draw(frame: number): void {
    const chunk = this.chunks.get(Math.floor(frame / FRAMES_IN_CHUNK));
    for (const [kind, canvas] of this.canvases.entries()) {
      const distances = chunk?.subarray((2 * (frame % FRAMES_IN_CHUNK) + kind) * this.area);
      if (distances) canvas.getContext("2d")?.putImageData(this.enlarged(distances, canvas), 0, 0);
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
