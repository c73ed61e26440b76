import * as THREE from "three";
import type { FixedPin } from "../annotate/marks";
import { boneColour, COLOURS, jointColour, type ReviewData } from "../data";
import type { Drawing, Observed } from "../layers";
import type { Pose } from "../run";
import { averageSpheres, Body, sphereAt } from "./body";
import type { Bounds } from "./framing";
import { label, Orbit } from "./orbit";
import type { Fixtures } from "./overlay";
import { Pinhole } from "./pinhole";

const Y = new THREE.Vector3(0, 1, 0);
const EYE_OFFSET_MM = new THREE.Vector3(2300, 1200, 3700);
const PIN_MM = 28;
const HIDDEN = new THREE.Matrix4().makeScale(0, 0, 0);
// What is nearer than the person's middle looks larger, and needs this much more room.
const ROOM = 1.12;
const FRUSTUM_DEPTH_MM = 450;
const [ROD, BALL] = [new THREE.CylinderGeometry(1, 1, 1, 8, 1, true), new THREE.SphereGeometry(1, 10, 7)];

/** The orbiting view. `world` holds everything in the calibration's axes, and is turned so that up is three's Y. */
export class Scene {
  readonly orbit: Orbit;
  private readonly world = new THREE.Group();
  private readonly cameras = new THREE.Group();
  private readonly skeletons: Sticks[] = [];
  private readonly body: Body;
  /** For a pose without a surface of its own: one that lacks some joints, or a re-track's that is not saved yet. */
  private readonly averageBody: Body;
  private readonly pins: Sticks;
  private pose: Pose = null;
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
    { floor, capsules }: Fixtures,
  ) {
    this.world.quaternion.setFromUnitVectors(new THREE.Vector3(...data.up), Y);
    const target = centre.clone().applyQuaternion(this.world.quaternion);
    this.orbit = new Orbit(container, target, EYE_OFFSET_MM);
    this.hull.material.size = data.isDepth ? 45 : 110;
    [this.body, this.averageBody] = [new Body(capsules), new Body(data.bones)];
    const ties = data.points.map((_, n): [number, number] => [2 * n, 2 * n + 1]);
    this.pins = new Sticks(ties, 2 * ties.length, COLOURS.mark);
    this.pins.renderOrder = 3;
    for (const camera of data.cameras) this.cameras.add(cameraMarker(new Pinhole(camera)));
    this.world.add(lines(floor.flat(), "#4a5568"), this.cameras, this.trails, this.hull);
    this.world.add(this.body, this.averageBody, this.pins);
    // The lamp goes round with the eye, so that every side of the body shows its shape.
    const lamp = new THREE.DirectionalLight("#ffffff", 1.7);
    lamp.position.set(-0.5, 0.6, 1);
    this.orbit.eye.add(lamp, lamp.target);
    this.orbit.scene.add(this.world, this.orbit.eye, new THREE.HemisphereLight("#ffffff", "#333344", 1.1));
  }

  /** The name of the point that is drawn at this place on the canvas, if any. */
  pointAt(pixel: THREE.Vector2): string | null {
    const places = this.pose?.map((point) => point.clone().applyQuaternion(this.world.quaternion)) ?? [];
    const nearest = this.orbit.nearest(places, pixel);
    return nearest === null ? null : this.data.points[nearest];
  }

  /** It keeps the `bounds` in sight, with `room` times their size. */
  draw(drawing: Drawing, bounds: Bounds | null, room = 1): void {
    const isSolid = drawing.has("solid") || drawing.has("body");
    this.pose = drawing.pose;
    for (const [index, { pose, colour }] of drawing.skeletons.entries()) this.drawSkeleton(index, pose, colour);
    this.body.place(isSolid ? drawing.spheres : null);
    this.averageBody.place(isSolid && !drawing.spheres && this.pose ? averageSpheres(this.data, this.pose) : null);
    this.drawPins(drawing.pins);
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
    if (bounds) {
      const target = bounds.centre.clone().applyQuaternion(this.world.quaternion);
      this.orbit.follow(target, room * ROOM * bounds.radius, room * ROOM * bounds.halfHeight);
    }
    this.orbit.render();
  }

  private drawPins(pins: FixedPin[]): void {
    const spheres = this.data.points.flatMap((_, n) => [sphereAt(pins[n]?.place, PIN_MM), sphereAt(pins[n]?.joint, 0)]);
    this.pins.place(pins.length ? spheres : null, 5);
  }

  private drawSkeleton(index: number, pose: Pose, colour?: string): void {
    const { joints, points, bones } = this.data;
    if (!this.skeletons[index]) {
      const sticks = new Sticks(bones, points.length);
      sticks.paint(
        bones.map((bone) => colour ?? boneColour(this.data, bone)),
        points.map((name) => colour ?? jointColour(name)),
      );
      // The thin ones lie inside the thick one wherever they agree, so they are drawn over it.
      sticks.renderOrder = colour ? 2 : 1;
      this.skeletons[index] = sticks;
      this.world.add(sticks);
    }
    const radius = colour ? 5 : 9;
    const spheres = points.map((_, n) => sphereAt(pose?.[n], radius * (n < joints.length ? 2 : 1.3)));
    this.skeletons[index].place(pose && spheres, radius);
  }
}

/** Balls, with rods between some of them. They show through the body. */
class Sticks extends THREE.Group {
  private readonly rods: THREE.InstancedMesh;
  private readonly balls: THREE.InstancedMesh;

  constructor(
    private readonly ends: [number, number][],
    balls: number,
    color = "#ffffff",
  ) {
    super();
    const material = new THREE.MeshBasicMaterial({ color, depthTest: false });
    this.rods = new THREE.InstancedMesh(ROD, material, ends.length);
    this.balls = new THREE.InstancedMesh(BALL, material, balls);
    this.rods.frustumCulled = this.balls.frustumCulled = false;
    this.add(this.rods, this.balls);
  }

  paint(rods: string[], balls: string[]): void {
    for (const [index, colour] of rods.entries()) this.rods.setColorAt(index, new THREE.Color(colour));
    for (const [index, colour] of balls.entries()) this.balls.setColorAt(index, new THREE.Color(colour));
  }

  /** A ball at NaN is hidden, with its rods. */
  place(spheres: THREE.Vector4[] | null, radius: number): void {
    this.visible = spheres !== null;
    if (!spheres) return;
    const [matrix, centres] = [new THREE.Matrix4(), spheres.map((sphere) => new THREE.Vector3().copy(sphere))];
    for (const [index, { x, w }] of spheres.entries())
      this.balls.setMatrixAt(index, Number.isNaN(x) ? HIDDEN : matrix.makeScale(w, w, w).setPosition(centres[index]));
    for (const [index, [start, end]] of this.ends.entries()) {
      const span = centres[end].clone().sub(centres[start]);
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
