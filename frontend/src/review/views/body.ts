import * as THREE from "three";
import type { ReviewData } from "../data";

const Y = new THREE.Vector3(0, 1, 0);
const BALL = new THREE.SphereGeometry(1, 14, 10);
const SKIN = new THREE.MeshLambertMaterial({ color: "#aab4cc" });
/** An average adult's, by a word in the point's name. */
const RADII_MM = { pelvis: 115, thorax: 115, head: 95, hip: 85, shoulder: 55, knee: 55, elbow: 42, ankle: 38 };
const OTHER_RADIUS_MM = 30;

/** A solid body of capsules, each tapering from one sphere to another. */
export class Body extends THREE.Group {
  private readonly balls: THREE.Mesh[] = [];
  private readonly cones: THREE.Mesh<THREE.CylinderGeometry>[] = [];

  constructor(private readonly capsules: [number, number][]) {
    super();
    for (const end of new Set(capsules.flat())) this.balls[end] = new THREE.Mesh(BALL, SKIN);
    this.add(...Object.values(this.balls));
  }

  /** Centres, with the radius as w. A sphere at NaN is hidden, with its capsules. */
  place(spheres: THREE.Vector4[] | null): void {
    this.visible = spheres !== null;
    if (!spheres) return;
    this.balls.forEach((ball, index) => {
      ball.visible = !Number.isNaN(spheres[index].x);
      ball.position.copy(spheres[index]);
      ball.scale.setScalar(spheres[index].w);
    });
    for (const [index, ends] of this.capsules.entries()) {
      const [start, end] = ends.map((each) => this.balls[each]);
      if (!this.cones[index]) {
        // A person's radii are the same in every frame.
        const shape = new THREE.CylinderGeometry(end.scale.x, start.scale.x, 1, 14, 1, true);
        this.cones[index] = new THREE.Mesh(shape, SKIN);
        this.add(this.cones[index]);
      }
      const [cone, span] = [this.cones[index], end.position.clone().sub(start.position)];
      cone.visible = start.visible && end.visible;
      cone.position.lerpVectors(start.position, end.position, 0.5);
      cone.scale.y = span.length();
      cone.quaternion.setFromUnitVectors(Y, span.normalize());
    }
  }
}

/** Spheres on the points themselves, for a pose that has no surface of its own. Its capsules are the bones. */
export function averageSpheres({ points }: ReviewData, pose: THREE.Vector3[]): THREE.Vector4[] {
  return points.map((name, index) => {
    const [, radius = OTHER_RADIUS_MM] = Object.entries(RADII_MM).find(([word]) => name.includes(word)) ?? [];
    return sphereAt(pose[index], radius);
  });
}

export function sphereAt(point: THREE.Vector3 | undefined, radius: number): THREE.Vector4 {
  return new THREE.Vector4(point?.x ?? Number.NaN, point?.y, point?.z, radius);
}
