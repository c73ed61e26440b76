import { make } from "../../dom";

const BLOCK_ROWS = 400;
const USUAL_ROW_PX = 27;

/** A list of any length, in blocks. Only the first, and those that are scrolled to, have their rows in the page. */
export class LongList<T> {
  private items: T[] = [];
  private readonly blocks: HTMLElement[] = [];
  private readonly inSight = new Set<Element>();
  private readonly observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      this.inSight[isIntersecting ? "add" : "delete"](target);
      const index = this.blocks.indexOf(target as HTMLElement);
      if (index > 0) this.fill(index);
    }
  });

  constructor(
    private readonly container: HTMLElement,
    private readonly rowOf: (item: T) => HTMLElement,
  ) {}

  show(items: T[]): void {
    this.items = items;
    const count = Math.ceil(items.length / BLOCK_ROWS);
    for (const spare of this.blocks.splice(count)) {
      this.observer.unobserve(spare);
      spare.remove();
    }
    while (this.blocks.length < count) {
      const block = this.container.appendChild(make("ul"));
      this.blocks.push(block);
      this.observer.observe(block);
    }
    for (const index of this.blocks.keys()) this.fill(index);
  }

  private fill(index: number): void {
    const [block, items] = [this.blocks[index], this.items.slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS)];
    const isShown = !index || this.inSight.has(block);
    // An emptied block keeps its height, so that the rows in sight stay where they are.
    if (isShown) block.style.height = "";
    else block.style.height ||= `${(block.firstChild && block.offsetHeight) || items.length * USUAL_ROW_PX}px`;
    block.replaceChildren(...(isShown ? items.map(this.rowOf) : []));
  }
}
