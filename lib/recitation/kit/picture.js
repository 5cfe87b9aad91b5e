// The browser's half of an explorer. It shows frames, and tells the kernel about the screen and
// the pointer. Places are shares of the figure, from its lower left corner. See view.py.

const KEYS = "Arrow keys move. Enter clicks. Space picks up and lets go.";
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1] };
const PATIENCE = 300; // milliseconds until a picture that is behind its controls is dimmed

function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  return Object.assign(child, { className, textContent: text });
}

const percent = (share) => `${100 * share}%`;

// One picture with its caption. `touch` is given each press and each move of a drag.
function makeFigure(parent, touch) {
  const figure = add(parent, "figure");
  const surface = add(figure, "div", "recitation-surface");
  const image = Object.assign(add(surface, "img", "recitation-picture"), { draggable: false });
  const areas = add(surface, "div");
  const cursor = add(surface, "div", "recitation-cursor");
  const caption = add(figure, "figcaption");
  const printed = add(figure, "pre");
  const keys = add(figure, "div", "recitation-keys");
  caption.setAttribute("aria-live", "polite");
  let panels = [], dragged = null, chosen = 0, stop = null, isHeld = false;

  function place(event) {
    const box = image.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height];
  }
  surface.onpointerdown = (event) => {
    const panel = panels[[...areas.children].indexOf(event.target)];
    surface.classList.remove("keyboard");
    if (!panel || event.button) return;
    surface.setPointerCapture(event.pointerId);
    dragged = panel.drag ? panel : null;
    touch({ panel: panel.panel, at: place(event), press: true });
  };
  surface.onpointermove = (event) => {
    if (dragged) touch({ panel: dragged.panel, at: place(event), press: false });
  };
  surface.onpointerup = surface.onpointercancel = () => { dragged = null; };

  function showCursor() {
    const { stops } = panels[chosen];
    stop ??= stops.map((shares) => shares.length >> 1);
    stop = stop.map((n, k) => Math.min(Math.max(n, 0), stops[k].length - 1));
    const at = stop.map((n, k) => stops[k][n]);
    Object.assign(cursor.style, { left: percent(at[0]), top: percent(1 - at[1]) });
    cursor.classList.toggle("held", isHeld);
    surface.classList.add("keyboard");
    return at;
  }
  surface.onfocus = () => { if (surface.matches(":focus-visible")) showCursor(); };
  surface.onblur = () => { isHeld = false; };
  surface.onkeydown = (event) => {
    if (!panels.length || event.ctrlKey || event.metaKey || event.altKey) return;
    const { panel, drag } = panels[chosen];
    const at = showCursor();
    if (event.key in ARROWS) {
      const [k, direction] = ARROWS[event.key];
      stop[k] += direction * (event.shiftKey ? 5 : 1);
      if (isHeld) touch({ panel, at: showCursor(), press: false });
    } else if (event.key === "Enter" || event.key === " ") {
      if (!isHeld) touch({ panel, at, press: true });
      isHeld = !isHeld && drag && event.key === " ";
    } else if (event.key === "n") {
      [chosen, stop, isHeld] = [(chosen + 1) % panels.length, null, false];
    } else return;
    showCursor();
    event.preventDefault();
    event.stopPropagation();
  };

  function setPanels(next) {
    if (JSON.stringify(next) === JSON.stringify(panels)) return;
    panels = next;
    areas.replaceChildren();
    for (const { box: [left, bottom, right, top] } of panels) {
      Object.assign(add(areas, "div", "recitation-panel").style, {
        left: percent(left), bottom: percent(bottom),
        width: percent(right - left), height: percent(top - bottom),
      });
    }
    keys.textContent = KEYS + (panels.length > 1 ? " N goes to the next panel." : "");
    surface.tabIndex = 0;
    surface.setAttribute("role", "application");
    surface.setAttribute("aria-label", keys.textContent);
    surface.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
  }

  function show(picture) {
    figure.style.width = `${picture.width}px`;
    caption.textContent = image.alt = picture.caption;
    printed.textContent = picture.printed;
    printed.hidden = !picture.printed;
    surface.hidden = !picture.source;
    if (!picture.source) return;
    image.style.aspectRatio = `${picture.width} / ${picture.height}`;
    image.src = new TextDecoder().decode(picture.source);
    if (picture.panels.length) setPanels(picture.panels);
  }
  return { figure, show };
}

function screenOf(el) {
  const [red, green, blue] = getComputedStyle(el).color.match(/[\d.]+/g) ?? [0, 0, 0];
  const dark = Number(red) + Number(green) + Number(blue) > 384; // light text means a dark page
  return { dark, density: Math.min(2, Math.max(1, Math.ceil(2 * devicePixelRatio) / 2)) };
}

function render({ model, el }) {
  const hideStill = add(el, "style");
  const still = `.${model.get("key")}`;
  hideStill.textContent = `${still}, .jp-OutputArea-child:has(${still}) {display: none}`;
  el.classList.add("recitation-live");
  model.on("comm_live_update", () => { // the kernel has been restarted
    hideStill.remove();
    el.classList.remove("recitation-live");
  });
  if (!model.get("frame").pictures) return;

  const row = add(el, "div", "recitation-pictures");
  add(el, "div", "recitation-waiting",
    "Waiting for Python. If the kernel has stopped, choose Run ▸ Run All Cells.");
  const figures = [], touches = [];
  let isWaiting = false, isVisible = false, quiet = null, late = null;

  // One request is in flight at a time, and touches gather until its answer comes.
  function request() {
    if (isWaiting) return;
    isWaiting = true;
    late = setTimeout(() => el.classList.add("recitation-behind"), PATIENCE);
    model.send({ screen: screenOf(el), touches: touches.splice(0) });
  }
  function requestIfOutdated() {
    const now = screenOf(el), { dark, density } = model.get("frame").screen;
    const isOutdated = model.get("is_stale") || now.dark !== dark || now.density !== density;
    if (touches.length || (isVisible && isOutdated)) request();
  }
  function answered() {
    clearTimeout(late);
    el.classList.remove("recitation-behind");
    isWaiting = false;
    requestIfOutdated();
  }
  function showFrame() {
    const { pictures, is_answer } = model.get("frame");
    while (figures.length > pictures.length) figures.pop().figure.remove();
    pictures.forEach((picture, n) => {
      figures[n] ??= makeFigure(row, (touch) => { touches.push(touch); request(); });
      figures[n].show(picture);
    });
    clearTimeout(quiet);
    quiet = null;
    if (is_answer) answered();
  }
  model.on("change:frame", showFrame);
  model.on("change:is_stale", requestIfOutdated);
  model.on("msg:custom", answered);
  showFrame();

  // A control that moves with no frame to follow means that the kernel is busy or gone.
  function controlMoved(event) {
    const view = el.closest(".recitation-view");
    if (view?.contains(event.target) && !el.contains(event.target)) {
      quiet ??= setTimeout(() => { quiet = null; request(); }, PATIENCE);
    }
  }
  const stopListening = new AbortController(), options = { signal: stopListening.signal };
  for (const kind of ["pointerdown", "pointerup", "keyup", "change"]) {
    document.addEventListener(kind, controlMoved, { capture: true, ...options });
  }
  addEventListener("resize", requestIfOutdated, options); // zooming changes the density

  // Pictures out of sight wait their turn, so that an edit never redraws a whole lesson at once.
  const sight = new IntersectionObserver((entries) => {
    isVisible = entries.at(-1).isIntersecting;
    requestIfOutdated();
  }, { rootMargin: "200px" });
  sight.observe(el);
  const themes = new MutationObserver(() => {
    for (const delay of [0, 500, 2000]) setTimeout(requestIfOutdated, delay); // its CSS loads late
  });
  for (const node of [document.documentElement, document.body]) {
    themes.observe(node, { attributeFilter: ["data-jp-theme-name", "theme", "class"] });
  }
  return () => {
    stopListening.abort();
    sight.disconnect();
    themes.disconnect();
    isVisible = false;
    try { model.send({ is_removed: true }); } catch { /* the kernel has gone too */ }
  };
}

export default { render };
