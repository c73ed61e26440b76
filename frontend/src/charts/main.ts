import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { call } from "../api";
import { find } from "../dom";
import { AXIS } from "./style";

interface Keyed {
  label: string;
  colour: string;
}
type Series = Keyed & { x: number[]; y: (number | null)[] };

/** Each series has its own x values. */
function chart(container: HTMLElement, labels: [x: string, y: string], series: Series[], dots: boolean): void {
  const size = () => ({ width: container.clientWidth, height: 260 });
  const fromZero: uPlot.Range.Function = (_plot, _least, most) => [0, 1.08 * most];
  const plot = new uPlot(
    {
      ...size(),
      scales: { x: { time: false, ...(dots && { range: fromZero }) }, y: { range: fromZero } },
      axes: labels.map((label) => ({ ...AXIS, label })),
      legend: { live: false },
      cursor: { drag: { x: !dots } },
      series: [
        { label: labels[0] },
        ...series.map(({ label, colour }) => ({
          label,
          stroke: colour,
          width: 1.5,
          points: { show: dots, size: 9, fill: colour },
          ...(dots && { paths: () => null }),
        })),
      ],
    },
    uPlot.join(series.map(({ x, y }) => [x, y])),
    container,
  );
  new ResizeObserver(() => plot.setSize(size())).observe(container);
}

const given = (id: string) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const points: (Keyed & { points: [number, number][] })[] | null = given("points");
const curves: (Keyed & { evaluation: string; fps: number })[] | null = given("curves");

if (points) {
  const series = points.map((each): Series => {
    const own = each.points.sort(([a], [b]) => a - b);
    return { ...each, x: own.map(([ms]) => ms), y: own.map(([, mm]) => mm) };
  });
  chart(find("#points-chart"), ["Milliseconds a frame", "Mean error, mm"], series, true);
}
if (curves) {
  const series = curves.map(async (each): Promise<Series> => {
    const report = await call<{ first_frame: number; by_frame_mm: (number | null)[] }>("GET", each.evaluation);
    const x = report.by_frame_mm.map((_, frame) => (report.first_frame + frame) / each.fps);
    return { ...each, x, y: report.by_frame_mm };
  });
  chart(find("#curves-chart"), ["Seconds into the recording", "Error, mm"], await Promise.all(series), false);
}
