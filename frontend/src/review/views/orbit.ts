import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

// Without a graphics card, smooth edges and a picture for every frame would take the time that the videos need.
const SOFTWARE_PLAYING_INTERVAL_MS = 80;

function hasGraphicsCard(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  const driver = context?.getExtension("WEBGL_debug_renderer_info");
  const name = driver && context?.getParameter(driver.UNMASKED_RENDERER_WEBGL);
  return !/SwiftShader|llvmpipe|Basic Render/i.test(name ?? "");
}

/** A three.js scene that fills its container and can be turned. It is drawn only when something changes. */
export class Orbit {
  readonly scene = new THREE.Scene();
  readonly eye = new THREE.PerspectiveCamera(35, 1, 50, 200_000);
  private readonly isFast = hasGraphicsCard();
  private readonly renderer = new THREE.WebGLRenderer({ antialias: this.isFast, alpha: true });
  private renderedAt = 0;
  readonly canvas = this.renderer.domElement;
  private readonly controls = new OrbitControls(this.eye, this.canvas);

  constructor(container: HTMLElement, target: THREE.Vector3, eyeOffset: THREE.Vector3) {
    const { controls } = this;
    controls.target.copy(target);
    this.eye.position.copy(target).add(eyeOffset);
    controls.update();
    controls.addEventListener("change", () => this.render());
    container.prepend(this.canvas);
    this.renderer.setPixelRatio(devicePixelRatio);
    new ResizeObserver(() => {
      this.renderer.setSize(container.clientWidth, container.clientHeight, false);
      this.eye.aspect = container.clientWidth / container.clientHeight;
      this.eye.updateProjectionMatrix();
      this.render();
    }).observe(container);
  }

  /** Look at another point, from the same side. */
  moveTo(target: THREE.Vector3): void {
    this.eye.position.add(target).sub(this.controls.target);
    this.controls.target.copy(target);
  }

  isDueWhilePlaying(): boolean {
    return this.isFast || performance.now() - this.renderedAt > SOFTWARE_PLAYING_INTERVAL_MS;
  }

  render(): void {
    this.renderedAt = performance.now();
    if (this.canvas.offsetParent) this.renderer.render(this.scene, this.eye);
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
