import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { COLOURS } from "./data";

/** The mean joint error by frame, with a line at the current frame. A click seeks. */
export class ErrorPlot {
  private readonly playhead = Object.assign(document.createElement("div"), { className: "playhead" });

  constructor(
    container: HTMLElement,
    readonly errors: (number | null)[],
    firstFrame: number,
    seek: (frame: number) => void,
  ) {
    const size = () => ({ width: container.clientWidth, height: container.clientHeight });
    const axis = { stroke: "#8b95a5", grid: { stroke: "#252c37", width: 1 }, ticks: { show: false } };
    const plot = new uPlot(
      {
        ...size(),
        legend: { show: false },
        cursor: { y: false, drag: { x: false } },
        scales: { x: { time: false }, y: { range: (_plot, _least, most) => [0, 1.15 * Math.max(most, 10)] } },
        axes: [
          { ...axis, size: 24 },
          { ...axis, label: "Error, mm", size: 40, space: 22 },
        ],
        series: [{}, { stroke: COLOURS.reference, fill: `${COLOURS.reference}22`, width: 1.5 }],
      },
      [errors.map((_, frame) => firstFrame + frame), errors],
      container,
    );
    plot.over.append(this.playhead);
    plot.over.addEventListener("click", ({ offsetX }) => seek(Math.round(plot.posToVal(offsetX, "x")) - firstFrame));
    new ResizeObserver(() => plot.setSize(size())).observe(container);
  }

  mark(frame: number): void {
    this.playhead.style.left = `${(100 * frame) / Math.max(this.errors.length - 1, 1)}%`;
  }
}
