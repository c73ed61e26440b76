import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

// Without a graphics card, smooth edges and a picture for every frame would take the time that the videos need.
const SOFTWARE_PLAYING_INTERVAL_MS = 80;
const FIELD_DEG = 35;
const CLICK_REACH_PX = 14;

function hasGraphicsCard(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  const driver = context?.getExtension("WEBGL_debug_renderer_info");
  const name = driver && context?.getParameter(driver.UNMASKED_RENDERER_WEBGL);
  return !/SwiftShader|llvmpipe|Basic Render/i.test(name ?? "");
}

/** A three.js scene that fills its container and can be turned. It is drawn only when something changes. */
export class Orbit {
  readonly scene = new THREE.Scene();
  readonly eye = new THREE.PerspectiveCamera(FIELD_DEG, 1, 50, 200_000);
  private readonly isFast = hasGraphicsCard();
  private readonly renderer = new THREE.WebGLRenderer({ antialias: this.isFast, alpha: true });
  private renderedAt = 0;
  readonly canvas = this.renderer.domElement;
  private readonly controls = new OrbitControls(this.eye, this.canvas);
  private readonly followed: THREE.Vector3;
  /** Half the height that the first viewpoint shows at the target. */
  private readonly naturalHalf: number;
  /** Half the width and height to keep in sight at the target, whatever the container's shape. */
  private kept: [number, number];

  constructor(container: HTMLElement, target: THREE.Vector3, eyeOffset: THREE.Vector3) {
    const { controls } = this;
    this.followed = target.clone();
    this.naturalHalf = eyeOffset.length() * Math.tan(THREE.MathUtils.degToRad(FIELD_DEG / 2));
    this.kept = [1.1 * this.naturalHalf, this.naturalHalf];
    controls.target.copy(target);
    this.eye.position.copy(target).add(eyeOffset);
    controls.update();
    controls.addEventListener("change", () => this.render());
    container.prepend(this.canvas);
    this.renderer.setPixelRatio(devicePixelRatio);
    new ResizeObserver(() => {
      this.renderer.setSize(container.clientWidth, container.clientHeight, false);
      this.eye.aspect = container.clientWidth / container.clientHeight;
      this.render();
    }).observe(container);
  }

  /** Move with something of this size, keeping any turn, pan and zoom that was made by hand. */
  follow(target: THREE.Vector3, halfWidth: number, halfHeight: number): void {
    for (const point of [this.eye.position, this.controls.target]) point.add(target).sub(this.followed);
    this.followed.copy(target);
    this.kept = [halfWidth, halfHeight];
  }

  /** Call back for a press that did not turn the view, with its place on the canvas. */
  onClick(act: (pixel: THREE.Vector2) => void): void {
    const pressed = new THREE.Vector2();
    this.canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => pressed.set(offsetX, offsetY));
    this.canvas.addEventListener(
      "click",
      ({ offsetX: x, offsetY: y }) => pressed.distanceTo({ x, y }) > 4 || act(pressed),
    );
  }

  /** The index of the point that is drawn nearest to a place on the canvas, if any is within reach. */
  nearest(points: (THREE.Vector3 | null)[], pixel: THREE.Vector2): number | null {
    const { clientWidth, clientHeight } = this.canvas;
    let [nearest, least]: [number | null, number] = [null, CLICK_REACH_PX];
    for (const [index, point] of points.entries()) {
      if (!point) continue;
      const { x, y } = point.clone().project(this.eye);
      const miss = pixel.distanceTo({ x: ((1 + x) * clientWidth) / 2, y: ((1 - y) * clientHeight) / 2 });
      if (miss < least) [nearest, least] = [index, miss];
    }
    return nearest;
  }

  isDueWhilePlaying(): boolean {
    return this.isFast || performance.now() - this.renderedAt > SOFTWARE_PLAYING_INTERVAL_MS;
  }

  render(): void {
    this.renderedAt = performance.now();
    if (!this.canvas.offsetParent) return;
    this.eye.zoom = this.naturalHalf / Math.max(this.kept[0] / this.eye.aspect, this.kept[1]);
    this.eye.updateProjectionMatrix();
    this.renderer.render(this.scene, this.eye);
  }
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
