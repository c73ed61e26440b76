import { type ByFrame, COLOURS } from "./data";
import { type FrameAxis, GUTTER_PX, resetCanvas } from "./frame-axis";

const [CONFIDENCE_PX, PADDING_PX] = [16, 7];

export interface Series {
  label: string;
  colour: string;
  firstFrame: number;
  values: ByFrame;
  confidence?: ByFrame;
}

export const formatted = (value: number, unit: string) =>
  unit === "°" ? `${value.toFixed(1)}°` : `${value.toFixed(unit === "mm" ? 0 : 2)} ${unit}`;

/** Series on the timeline's frames, scaled to what is in view, with their confidences in a lane below. */
export function drawCurves(canvas: HTMLCanvasElement, axis: FrameAxis, series: Series[], unit: string): void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  resetCanvas(context);
  const [width, bottom] = [canvas.clientWidth, canvas.clientHeight];
  const height = bottom - CONFIDENCE_PX - 2;
  context.fillStyle = COLOURS.lane;
  context.fillRect(0, 0, width, height);
  context.fillRect(0, bottom - CONFIDENCE_PX, width, CONFIDENCE_PX);

  const [least, most] = extremes(axis, series);
  const y = (value: number) => PADDING_PX + (height - 2 * PADDING_PX) * ((most - value) / (most - least || 1));
  const ticks = least > most ? [] : [least, (least + most) / 2, most];
  context.fillStyle = COLOURS.line;
  for (const tick of ticks) context.fillRect(0, Math.round(y(tick)), width, 1);
  for (const { colour, firstFrame, values, confidence = [] } of series.toReversed()) {
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 });
    axis.trace(context, values, firstFrame, y);
    context.lineWidth = 1;
    axis.trace(context, confidence, firstFrame, (share) => bottom - 1 - share * (CONFIDENCE_PX - 2));
  }

  context.clearRect(0, 0, GUTTER_PX, bottom);
  context.fillStyle = COLOURS.quiet;
  context.fillText("Its confidence", 0, bottom - CONFIDENCE_PX / 2, GUTTER_PX - 4);
  context.textAlign = "right";
  for (const tick of ticks) context.fillText(formatted(tick, unit), GUTTER_PX - 6, y(tick));
}

/** The least and the greatest value in view; without any, infinities in the wrong order. */
function extremes({ first, frames }: FrameAxis, series: Series[]): [number, number] {
  let [least, most] = [Infinity, -Infinity];
  for (const { values, firstFrame } of series) {
    for (let frame = Math.floor(first); frame <= first + frames; frame++) {
      const value = values[frame - firstFrame] ?? null;
      if (value === null) continue;
      least = Math.min(least, value);
      most = Math.max(most, value);
    }
  }
  return [least, most];
}
