import * as THREE from "three";
import { boneColour, COLOURS, jointColour, type ReviewData } from "../data";
import type { Drawing, Observed } from "../layers";
import type { Pose } from "../run";
import { label, Orbit } from "./orbit";
import type { Fixtures } from "./overlay";
import { Pinhole } from "./pinhole";

const Y = new THREE.Vector3(0, 1, 0);
const UNKNOWN = new THREE.Vector3().setScalar(Number.NaN);
const HIDDEN = new THREE.Matrix4().makeScale(0, 0, 0);
const FRUSTUM_DEPTH_MM = 450;
const [ROD, BALL] = [new THREE.CylinderGeometry(1, 1, 1, 8, 1, true), new THREE.SphereGeometry(1, 10, 7)];

/** The orbiting view. `world` holds everything in the calibration's axes, and is turned so that up is three's Y. */
export class Scene {
  readonly orbit: Orbit;
  private readonly world = new THREE.Group();
  private readonly cameras = new THREE.Group();
  private readonly skeletons: Sticks[] = [];
  private readonly body: Sticks;
  private readonly trails = new THREE.LineSegments(
    new THREE.BufferGeometry(),
    new THREE.LineBasicMaterial({ vertexColors: true }),
  );
  private readonly hull = new THREE.Points(
    new THREE.BufferGeometry(),
    new THREE.PointsMaterial({ vertexColors: true }),
  );

  constructor(
    container: HTMLElement,
    private readonly data: ReviewData,
    centre: THREE.Vector3,
    distanceMm: number,
    { floor, capsules }: Fixtures,
  ) {
    this.world.quaternion.setFromUnitVectors(new THREE.Vector3(...data.up), Y);
    const target = centre.clone().applyQuaternion(this.world.quaternion);
    this.orbit = new Orbit(container, target, new THREE.Vector3(0.5, 0.3, 0.8).multiplyScalar(distanceMm));
    this.hull.material.size = data.isDepth ? 45 : 110;
    const skin = new THREE.MeshLambertMaterial({ color: "#aab4cc", transparent: true, opacity: 0.6 });
    this.body = new Sticks(capsules, Math.max(...capsules.flat()) + 1, skin);
    for (const camera of data.cameras) this.cameras.add(cameraMarker(new Pinhole(camera)));
    this.world.add(lines(floor.flat(), "#4a5568"), this.cameras, this.body, this.trails, this.hull);
    this.orbit.scene.add(this.world, new THREE.HemisphereLight("#ffffff", "#333344", 3));
  }

  draw(drawing: Drawing, following?: THREE.Vector3): void {
    for (const [index, { pose, colour }] of drawing.skeletons.entries()) this.drawSkeleton(index, pose, colour);
    this.body.place(drawing.spheres);
    this.cameras.visible = drawing.has("cameras");
    const steps = drawing.trails.flatMap(({ points, colour }) =>
      points.slice(1).flatMap((point, n) => [points[n], point].map((end) => [end, colour] as const)),
    );
    fill(
      this.trails,
      steps.flatMap(([end]) => end.toArray()),
      steps.flatMap(([, colour]) => new THREE.Color(colour).toArray()),
    );
    const hull = drawing.has("hull") ? drawing.observed : null;
    fill(this.hull, hull?.points ?? [], hull ? coloursOf(hull) : []);
    if (following) this.orbit.moveTo(following.clone().applyQuaternion(this.world.quaternion));
    this.orbit.render();
  }

  private drawSkeleton(index: number, pose: Pose, colour?: string): void {
    const { joints, points, bones } = this.data;
    if (!this.skeletons[index]) {
      // The thin ones lie inside the thick one wherever they agree, so they are drawn over it.
      const sticks = new Sticks(bones, points.length, new THREE.MeshBasicMaterial({ depthTest: !colour }));
      sticks.paint(
        bones.map((bone) => colour ?? boneColour(this.data, bone)),
        points.map((name) => colour ?? jointColour(name)),
      );
      sticks.renderOrder = colour ? 1 : 0;
      this.skeletons[index] = sticks;
      this.world.add(sticks);
    }
    const radius = colour ? 8 : 20;
    const spheres = points.map((name, n) => {
      const { x, y, z } = pose?.[n] ?? UNKNOWN;
      return new THREE.Vector4(x, y, z, radius * (name === "head" ? 3.5 : n < joints.length ? 1.5 : 1));
    });
    this.skeletons[index].place(pose && spheres, radius);
  }
}

/** Balls, with rods between some of them. */
class Sticks extends THREE.Group {
  private readonly rods: THREE.InstancedMesh;
  private readonly balls: THREE.InstancedMesh;

  constructor(
    private readonly ends: [number, number][],
    balls: number,
    material: THREE.Material,
  ) {
    super();
    this.rods = new THREE.InstancedMesh(ROD, material, ends.length);
    this.balls = new THREE.InstancedMesh(BALL, material, balls);
    this.rods.frustumCulled = this.balls.frustumCulled = false;
    this.add(this.rods, this.balls);
  }

  paint(rods: string[], balls: string[]): void {
    for (const [index, colour] of rods.entries()) this.rods.setColorAt(index, new THREE.Color(colour));
    for (const [index, colour] of balls.entries()) this.balls.setColorAt(index, new THREE.Color(colour));
  }

  /** A rod is as thick as its balls' mean, unless `rodRadius` is given. A ball at NaN is hidden, with its rods. */
  place(spheres: THREE.Vector4[] | null, rodRadius?: number): void {
    this.visible = spheres !== null;
    if (!spheres) return;
    const [matrix, centres] = [new THREE.Matrix4(), spheres.map((sphere) => new THREE.Vector3().copy(sphere))];
    for (const [index, { x, w }] of spheres.entries())
      this.balls.setMatrixAt(index, Number.isNaN(x) ? HIDDEN : matrix.makeScale(w, w, w).setPosition(centres[index]));
    for (const [index, [start, end]] of this.ends.entries()) {
      const [span, radius] = [
        centres[end].clone().sub(centres[start]),
        rodRadius ?? (spheres[start].w + spheres[end].w) / 2,
      ];
      const turn = new THREE.Quaternion().setFromUnitVectors(Y, span.clone().normalize());
      const middle = centres[start].clone().lerp(centres[end], 0.5);
      matrix.compose(middle, turn, new THREE.Vector3(radius, span.length(), radius));
      this.rods.setMatrixAt(index, Number.isNaN(middle.x) ? HIDDEN : matrix);
    }
    this.rods.instanceMatrix.needsUpdate = this.balls.instanceMatrix.needsUpdate = true;
  }
}

function fill(object: THREE.Points | THREE.LineSegments, positions: number[], colours: number[]): void {
  object.visible = positions.length > 0;
  if (!object.visible) return;
  object.geometry.dispose();
  object.geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(positions, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(colours, 3));
}

function coloursOf({ colours }: Observed): number[] {
  return (colours.match(/.{6}/g) ?? []).flatMap((hex) => new THREE.Color(Number.parseInt(hex, 16)).toArray());
}

function lines(ends: THREE.Vector3[], color: string): THREE.LineSegments {
  return new THREE.LineSegments(new THREE.BufferGeometry().setFromPoints(ends), new THREE.LineBasicMaterial({ color }));
}

/** A small pyramid from the camera's centre to its picture, with its name. */
export function cameraMarker(pinhole: Pinhole, text = pinhole.data.name, colour = COLOURS.quiet): THREE.Object3D {
  const [width, height] = pinhole.data.size;
  const corners = [0, 1, 3, 2].map((corner) =>
    pinhole.ray([(corner & 1) * width, (corner >> 1) * height]).at(FRUSTUM_DEPTH_MM, new THREE.Vector3()),
  );
  const name = label(text, text === pinhole.data.name ? 0.16 : 0.24);
  name.position.copy(pinhole.centre);
  return lines(
    corners.flatMap((corner, index) => [pinhole.centre, corner, corner, corners[(index + 1) % 4]]),
    colour,
  ).add(name);
}
