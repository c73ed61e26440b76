import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { AXIS } from "../../charts/style";
import type { ByFrame } from "../data";

export interface Series {
  values: ByFrame;
  colour: string;
}

/** Values by frame, with a line at the current frame. A click seeks. With a `period`, they wrap round at it. */
export class FramePlot {
  private readonly playhead = Object.assign(document.createElement("div"), { className: "playhead" });
  private readonly frameCount: number;

  constructor(
    container: HTMLElement,
    series: Series[],
    firstFrame: number,
    seek: (frame: number) => void,
    period?: number,
  ) {
    this.frameCount = series[0].values.length;
    const size = () => ({ width: container.clientWidth, height: container.clientHeight });
    const plot = new uPlot(
      {
        ...size(),
        legend: { show: false },
        cursor: { y: false, drag: { x: false }, points: { show: false } },
        scales: { x: { time: false }, y: { range: (_plot, _least, most) => [0, period ?? 1.15 * Math.max(most, 10)] } },
        axes: [
          { ...AXIS, size: 24 },
          { ...AXIS, size: 40, space: 22, ...(period && { splits: [0, period / 2, period] }) },
        ],
        series: [{}, ...series.map(({ colour }) => ({ stroke: colour, width: 1.5, points: { show: false } }))],
      },
      [
        series[0].values.map((_, frame) => firstFrame + frame),
        ...series.map(({ values }) => (period ? brokenAtWraps(values, period) : values)),
      ],
      container,
    );
    plot.over.append(this.playhead);
    plot.over.addEventListener("click", ({ offsetX }) => seek(Math.round(plot.posToVal(offsetX, "x")) - firstFrame));
    new ResizeObserver(() => plot.setSize(size())).observe(container);
  }

  mark(frame: number): void {
    this.playhead.style.left = `${(100 * frame) / Math.max(this.frameCount - 1, 1)}%`;
  }
}

function brokenAtWraps(values: ByFrame, period: number): ByFrame {
  return values.map((value, n) =>
    value !== null && Math.abs(value - (values[n - 1] ?? value)) > period / 2 ? null : value,
  );
}
