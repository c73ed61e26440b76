import * as THREE from "three";
import {
  boneColour,
  type CameraData,
  COLOURS,
  jointColour,
  matrixOf,
  type Pose,
  type Poses,
  type ReviewData,
} from "./data";
import { Orbit } from "./orbit";

const Y = new THREE.Vector3(0, 1, 0);
const ANKLE_HEIGHT_MM = 80;
const FRUSTUM_DEPTH_MM = 450;

/** The orbiting view. `world` holds everything in the calibration's axes, and is turned so that up is three's Y. */
export class Scene {
  private readonly orbit: Orbit;
  private readonly world = new THREE.Group();
  private readonly found: Skeleton;
  private readonly reference: Skeleton;

  constructor(container: HTMLElement, data: ReviewData, poses: Poses) {
    this.found = new Skeleton(data, 22);
    this.reference = new Skeleton(data, 9, COLOURS.reference);
    this.reference.renderOrder = 1; // it lies inside the thicker skeleton wherever the two agree
    this.world.quaternion.setFromUnitVectors(new THREE.Vector3(...data.up), Y);
    this.world.add(this.found, this.reference);
    // The torus's poses are centred on the body, and have no place among the cameras.
    for (const camera of data.torus ? [] : data.cameras) this.world.add(cameraMarker(camera));

    const { centre, floor } = this.extent(poses);
    const grid = new THREE.GridHelper(data.torus ? 2000 : 10_000, data.torus ? 4 : 20, 0x4a5568, 0x2b3340);
    grid.position.set(centre.x, floor, centre.z);
    const reach = new THREE.Box3().setFromObject(this.world).getSize(new THREE.Vector3()).length();
    const eyeOffset = new THREE.Vector3(0.5, 0.3, 0.8).multiplyScalar(data.torus ? 3700 : Math.max(1.1 * reach, 7000));
    this.orbit = new Orbit(container, centre.setY(centre.y + (data.torus ? 0 : 300)), eyeOffset);
    this.orbit.scene.add(this.world, grid);
  }

  draw(found: Pose, reference: Pose): void {
    this.found.pose(found);
    this.reference.pose(reference);
    this.orbit.render();
  }

  /** The middle of the motion, and the height of the floor under the usual lowest joint. */
  private extent(poses: Poses): { centre: THREE.Vector3; floor: number } {
    const box = new THREE.Box3();
    const lowest: number[] = [];
    for (let frame = 0; frame < poses.frameCount; frame += Math.ceil(poses.frameCount / 300)) {
      const joints = poses.found(frame)?.map((joint) => joint.applyQuaternion(this.world.quaternion));
      if (!joints) continue;
      for (const joint of joints) box.expandByPoint(joint);
      lowest.push(Math.min(...joints.map((joint) => joint.y)));
    }
    lowest.sort((a, b) => a - b);
    return { centre: box.getCenter(new THREE.Vector3()), floor: (lowest[lowest.length >> 2] ?? 0) - ANKLE_HEIGHT_MM };
  }
}

class Skeleton extends THREE.Group {
  private readonly joints: THREE.Mesh[];
  private readonly bones: THREE.Mesh[];

  constructor(
    private readonly data: ReviewData,
    radius: number,
    colour?: string,
  ) {
    super();
    const mesh = (shape: THREE.BufferGeometry, own: string) =>
      new THREE.Mesh(shape, new THREE.MeshBasicMaterial({ color: colour ?? own, depthTest: !colour }));
    const [ball, rod] = [
      new THREE.SphereGeometry(1.5 * radius, 10, 6),
      new THREE.CylinderGeometry(radius, radius, 1, 8),
    ];
    this.joints = data.joints.map((name) => mesh(ball, jointColour(name)));
    this.joints[data.joints.indexOf("head")].scale.setScalar(2.5);
    this.bones = data.bones.map((bone) => mesh(rod, boneColour(data, bone)));
    this.add(...this.joints, ...this.bones);
  }

  pose(pose: Pose): void {
    this.visible = pose !== null;
    if (!pose) return;
    for (const [index, joint] of this.joints.entries()) joint.position.copy(pose[index]);
    for (const [index, [start, end]] of this.data.bones.entries()) {
      const span = pose[end].clone().sub(pose[start]);
      this.bones[index].position.lerpVectors(pose[start], pose[end], 0.5);
      this.bones[index].scale.y = span.length();
      this.bones[index].quaternion.setFromUnitVectors(Y, span.normalize());
    }
  }
}

/** A small pyramid from the camera's centre to its picture, with its name. */
function cameraMarker(camera: CameraData): THREE.Object3D {
  const worldFromCamera = matrixOf(camera.rotation).transpose();
  const cameraFromPixel = matrixOf(camera.matrix).invert();
  const at = (u: number, v: number, depth: number) =>
    new THREE.Vector3(u * camera.size[0], v * camera.size[1], 1)
      .applyMatrix3(cameraFromPixel)
      .multiplyScalar(depth)
      .sub(new THREE.Vector3(...camera.translation))
      .applyMatrix3(worldFromCamera);
  const centre = at(0, 0, 0);
  const corners = [0, 1, 3, 2].map((corner) => at(corner & 1, corner >> 1, FRUSTUM_DEPTH_MM));
  const ends = corners.flatMap((corner, index) => [centre, corner, corner, corners[(index + 1) % 4]]);
  const lines = new THREE.LineSegments(
    new THREE.BufferGeometry().setFromPoints(ends),
    new THREE.LineBasicMaterial({ color: 0x8b95a5 }),
  );
  const name = label(camera.name);
  name.position.copy(centre);
  return lines.add(name);
}

export function label(text: string, width = 0.16): THREE.Sprite {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 48 });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  Object.assign(context, { font: "32px sans-serif", fillStyle: "#c5ccd6", textAlign: "center" });
  context.fillText(text, 128, 34, 256);
  const sprite = new THREE.Sprite(
    new THREE.SpriteMaterial({ map: new THREE.CanvasTexture(canvas), sizeAttenuation: false }),
  );
  sprite.scale.set(width, (width * canvas.height) / canvas.width, 1);
  sprite.center.set(0.5, -0.2);
  return sprite;
}
