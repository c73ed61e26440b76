import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

/** A three.js scene that fills its container and can be turned. It is drawn only when something changes. */
export class Orbit {
  readonly scene = new THREE.Scene();
  readonly eye = new THREE.PerspectiveCamera(35, 1, 50, 200_000);
  private readonly renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
  readonly canvas = this.renderer.domElement;

  constructor(container: HTMLElement, target: THREE.Vector3, eyeOffset: THREE.Vector3) {
    const controls = new OrbitControls(this.eye, this.canvas);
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

  render(): void {
    this.renderer.render(this.scene, this.eye);
  }
}
