import * as THREE from "three";
import { find } from "../dom";
import { type CameraData, COLOURS, type Triple } from "../review/data";
import { Orbit } from "../review/views/orbit";
import { Pinhole } from "../review/views/pinhole";
import { cameraMarker } from "../review/views/scene";

const SOUND_MM = 30;

interface Rig {
  up: Triple;
  cameras: CameraData[];
  misses: Record<string, number>;
}

function showCameras({ up, cameras, misses }: Rig): void {
  const world = new THREE.Group();
  world.quaternion.setFromUnitVectors(new THREE.Vector3(...up), new THREE.Vector3(0, 1, 0));
  const box = new THREE.Box3().expandByPoint(new THREE.Vector3());
  for (const camera of cameras) {
    const [pinhole, miss] = [new Pinhole(camera), misses[camera.name]];
    const colour = miss === undefined ? COLOURS.quiet : miss < SOUND_MM ? COLOURS.reference : COLOURS.right;
    world.add(
      cameraMarker(pinhole, miss === undefined ? camera.name : `${camera.name}: ${miss.toFixed(0)} mm`, colour),
    );
    box.expandByPoint(pinhole.centre.clone().applyQuaternion(world.quaternion));
  }
  const across = box.getSize(new THREE.Vector3()).length();
  const eye = new THREE.Vector3(0.3, 0.6, 0.9).multiplyScalar(across);
  const orbit = new Orbit(find("#rig-scene"), box.getCenter(new THREE.Vector3()), eye);
  const metres = 2 * Math.ceil(across / 2000);
  orbit.scene.add(world, new THREE.GridHelper(1000 * metres, metres, "#4a5568", "#343d4c"));
}

for (const view of document.querySelectorAll<HTMLElement>("[data-moment]")) {
  const [slider, fps] = [find<HTMLInputElement>("[type=range]", view), Number(view.dataset.moment)];
  slider.oninput = () => {
    find<HTMLVideoElement>("video", view).currentTime = (slider.valueAsNumber + 0.5) / fps;
    find<HTMLInputElement>("[data-seconds]", view).value = String(slider.valueAsNumber / fps);
    find("output", view).textContent = `${(slider.valueAsNumber / fps).toFixed(2)} s`;
  };
}
const rig = document.getElementById("rig-data")?.textContent;
if (rig) showCameras(JSON.parse(rig));
