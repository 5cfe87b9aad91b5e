// The page's half of latency.py. It works one explorer at a time, and reads the browser's own stamps.

const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
async function until(find) {
  while (!find()) await pause(50);
  return find();
}

let view = null, image = null, timed = null, start = null, wait = null;
for (const kind of ["pointerdown", "pointermove", "change", "click"]) {
  addEventListener(kind, (event) => { if (kind === timed) start = event.timeStamp; }, true);
}
new PerformanceObserver((entries) => {
  for (const { element, loadTime, paintTime, renderTime } of entries.getEntries()) {
    if (element === image && start !== null && loadTime > start) {
      wait ??= [paintTime - start, renderTime - start];
    }
  }
}).observe({ type: "element" });

const notebook = () => window.jupyterapp?.shell.currentWidget;
const all = (selector) => [...view.querySelectorAll(selector)].filter((e) => e.checkVisibility());
const BUTTONS = ".widget-button, .widget-checkbox input";

window.stopwatch = {
  async runAll(path) {
    const context = () => notebook()?.sessionContext;
    await until(() => context()?.path === path && context().kernelDisplayStatus === "idle");
    jupyterapp.shell.collapseLeft();
    await jupyterapp.commands.execute("notebook:run-all-cells");
  },

  // Scroll to the explorer of the cell with this text, and count its controls.
  async watch(text) {
    const { content } = notebook();
    const cell = content.widgets.find((cell) => cell.model.sharedModel.getSource() === text);
    await content.scrollToCell(cell, "start");
    image = await until(() => cell.node.querySelector("img.recitation-picture"));
    [view, image.elementTiming] = [image.closest(".recitation-view"), "picture"];
    image.scrollIntoViewIfNeeded();
    await until(() => image.naturalWidth >= 1.9 * image.width);
    await pause(500); // the pictures that came into sight with it are redrawn
    return {
      sliders: all(".noUi-target").length,
      menus: all("select").map((menu) => menu.length),
      panels: all(".recitation-panel").length,
      buttons: all(BUTTONS).length,
    };
  },

  slide(n, share) {
    const slider = all(".noUi-target")[n].noUiSlider, { min, max } = slider.options.range;
    start = performance.now();
    slider.set(min + share * (max - min));
  },

  choose(n, selectedIndex) {
    const menu = Object.assign(all("select")[n], { selectedIndex });
    menu.dispatchEvent(new Event("change", { bubbles: true }));
  },

  // Where on the page a point is, given as shares of the first panel or of a button.
  place(across, up, button = null) {
    const element = button === null ? all(".recitation-panel")[0] : all(BUTTONS)[button];
    element.scrollIntoViewIfNeeded();
    const box = element.getBoundingClientRect();
    return { x: box.left + across * box.width, y: box.bottom - up * box.height };
  },

  startAt(event) { timed = event; },

  // Milliseconds until the new picture was painted, and until it was on the screen.
  // A move that leaves the picture as it was gives nothing.
  async waits() {
    const began = performance.now();
    const isComing = () =>
      performance.now() - began < 600 || view.querySelector(".recitation-behind");
    while (!wait && isComing()) await pause(20);
    const waits = wait ? [wait] : [];
    start = wait = timed = null;
    await pause(50);
    return waits;
  },
};
