import * as THREE from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import { type ByFrame, COLOURS } from "../data";
import { label, Orbit } from "../views/orbit";

const [RING, TUBE] = [1000, 400];
const EYE = new THREE.Vector3(0, 3300, 3700);
// From early to late, as the page's key shows it.
const [EARLY, LATE] = [new THREE.Color("#4f6bff"), new THREE.Color("#ff5f8f")];

export interface Trajectory {
  viewDeg: ByFrame;
  phase: ByFrame;
}

/** The view runs round the ring, with 0 nearest the viewer, and the phase round the tube, with 0 outermost. */
function pointAt(viewDeg: number, phase: number, tube = TUBE): THREE.Vector3 {
  const [around, over] = [THREE.MathUtils.degToRad(viewDeg), 2 * Math.PI * phase];
  return new THREE.Vector3().setFromCylindricalCoords(RING + tube * Math.cos(over), around, tube * Math.sin(over));
}

function pointsOf({ viewDeg, phase }: Trajectory, tube = TUBE): (THREE.Vector3 | null)[] {
  return viewDeg.map((view, frame) =>
    view === null || phase[frame] === null ? null : pointAt(view, phase[frame], tube),
  );
}

export class TorusView {
  private readonly orbit: Orbit;
  private readonly points: (THREE.Vector3 | null)[];
  private readonly marker = new THREE.Mesh(
    new THREE.SphereGeometry(55, 16, 10),
    new THREE.MeshBasicMaterial({ color: "#ffffff", depthTest: false, transparent: true }),
  );

  constructor(container: HTMLElement, found: Trajectory, truth: Trajectory | null, seek: (frame: number) => void) {
    this.orbit = new Orbit(container, new THREE.Vector3(), EYE);
    this.points = pointsOf(found);
    this.marker.renderOrder = 1;
    const surface = new THREE.Mesh(
      new THREE.TorusGeometry(RING, 0.96 * TUBE, 24, 64).rotateX(Math.PI / 2),
      new THREE.MeshLambertMaterial({ color: "#3a4557", transparent: true, opacity: 0.72 }),
    );
    const byTime = (frame: number) => EARLY.clone().lerp(LATE, frame / this.points.length);
    const { scene } = this.orbit;
    scene.add(new THREE.HemisphereLight("#ffffff", "#222222", 3), surface, line(this.points, 4.5, byTime), this.marker);
    // A little further out, so that it shows on top where the two agree.
    if (truth) scene.add(line(pointsOf(truth, 1.04 * TUBE), 1.5, () => new THREE.Color(COLOURS.reference)));
    for (const [quarter, text] of ["0° facing", "90°", "180° away", "270°"].entries()) {
      const name = label(text, 0.2);
      name.position.copy(pointAt(90 * quarter, [0.85, 0.1, 0.2, 0.1][quarter], 1.45 * TUBE));
      scene.add(name);
    }

    this.orbit.onClick((pixel) => {
      const frame = this.orbit.nearest(this.points, pixel);
      if (frame !== null) seek(frame);
    });
  }

  mark(frame: number): void {
    const point = this.points[frame];
    this.marker.visible = Boolean(point);
    if (point) this.marker.position.copy(point);
    this.orbit.render();
  }
}

function line(
  points: (THREE.Vector3 | null)[],
  width: number,
  colourOf: (frame: number) => THREE.Color,
): LineSegments2 {
  const joined = [...points.keys()].flatMap((frame) => (points[frame] && points[frame + 1] ? [frame, frame + 1] : []));
  const geometry = new LineSegmentsGeometry()
    .setPositions(joined.flatMap((frame) => points[frame]?.toArray() ?? []))
    .setColors(joined.flatMap((frame) => colourOf(frame).toArray()));
  return new LineSegments2(geometry, new LineMaterial({ linewidth: width, vertexColors: true }));
}
