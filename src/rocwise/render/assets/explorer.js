// The cutoff slider of reports and of the page. It looks up finished rows and computes nothing.
"use strict";

const rocwiseExplorer = (() => {
  const SHAPES = new Set(["svg", "g", "path", "line", "rect", "circle", "text", "clipPath"]);
  const FINGER = 28; // Pixels.
  let clips = 0;

  function set(node, attributes) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  // Children that are strings become text nodes, so a label is never markup.
  function make(tag, attributes = {}, ...children) {
    const node = SHAPES.has(tag)
      ? document.createElementNS("http://www.w3.org/2000/svg", tag)
      : document.createElement(tag);
    node.append(...children);
    return set(node, attributes);
  }

  function nearest(count, distance) {
    let best = 0;
    for (let row = 1; row < count; row++) if (distance(row) < distance(best)) best = row;
    return best;
  }

  // A mouse drags from anywhere. A finger drags only the handle, so that elsewhere it can scroll.
  function onDrag(node, handle, move) {
    const isNear = ({ clientX, clientY }) => {
      const { x, y, width, height } = handle.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY) < FINGER;
    };
    let held;
    node.addEventListener("pointerdown", (event) => {
      if (event.pointerType === "touch" && !isNear(event)) return;
      held = event.pointerId;
      node.setPointerCapture(held);
      move(event);
    });
    node.addEventListener("pointermove", (event) => event.pointerId === held && move(event));
    node.addEventListener("lostpointercapture", () => (held = undefined));
    node.addEventListener("touchstart", (event) => held === undefined || event.preventDefault(), { passive: false });
    node.addEventListener("click", move);
  }

  // The left and right arrows move the slider that is on the screen, unless a control needs them.
  addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!step || modified || event.target.closest?.("input, select, textarea, .scroll")) return;
    const slider = [...document.querySelectorAll(".explorer")].find((root) => {
      const { top, bottom } = root.getBoundingClientRect();
      return bottom > 0 && top < innerHeight && !root.closest("[inert]");
    })?.querySelector("input");
    if (!slider) return;
    event.preventDefault();
    slider.valueAsNumber += step;
    slider.dispatchEvent(new Event("input"));
  });

  // Each view returns its node, and a function that shows a row.

  function scoresView(curve, choose) {
    const [side, middle, reach, foot] = [14, 76, 68, 148];
    const node = make("svg", { class: "scores", role: "img", "aria-label": "Scores by class" });
    const clip = `called-${clips++}`;
    const region = make("rect", { y: 0, height: foot });
    const cut = make("line", { class: "cut", y1: 6, y2: foot });
    const handle = make("circle", { class: "handle", cy: middle, r: 7 });
    let [width, row] = [0, curve.chosen];
    const x = (share) => side + share * (width - 2 * side);

    // Positives stand on the middle line and negatives hang from it.
    const outlines = () =>
      curve.bars.map(({ edges, heights }, positive) => {
        const steps = heights.map(
          (height, bin) => `V${middle + (positive ? -reach : reach) * height}H${x(edges[bin + 1])}`,
        );
        const d = `M${x(edges[0])},${middle}${steps.join("")}V${middle}Z`;
        return make("path", { class: positive ? "positive" : "negative", d });
      });

    function show(next) {
      row = next;
      const at = x(curve.positions[row]);
      const above = curve.operator === "≥";
      set(region, { x: above ? at : 0, width: Math.max(0, above ? width - at : at) });
      set(cut, { x1: at, x2: at });
      set(handle, { cx: at });
    }

    new ResizeObserver(([{ contentRect }]) => {
      width = contentRect.width;
      const room = Math.max(5, Math.floor(width / curve.ticks.length / 7));
      const ticks = curve.ticks.flatMap(([share, name]) => [
        make("line", { x1: x(share), x2: x(share), y1: foot, y2: foot + 4 }),
        make(
          "text",
          { x: x(share), y: foot + 17 },
          name.length > room && /\p{L}{2}/u.test(name) ? `${name.slice(0, room - 1)}…` : name,
        ),
      ]);
      node.replaceChildren(
        make("clipPath", { id: clip }, region),
        make("g", {}, ...outlines()),
        make("g", { class: "called", "clip-path": `url(#${clip})` }, ...outlines()),
        make("line", { x1: x(0), x2: x(1), y1: foot, y2: foot }),
        ...ticks,
        make("text", { x: width / 2, y: foot + 36 }, curve.axis),
        cut,
        handle,
      );
      show(row);
    }).observe(node);

    onDrag(node, handle, (event) => {
      const at = event.clientX - node.getBoundingClientRect().left;
      choose(nearest(curve.positions.length, (each) => Math.abs(x(curve.positions[each]) - at)));
    });
    return { node, show };
  }

  function curveView({ title, across, up, xs, ys, roc }, choose) {
    const [left, top, size] = [44, 8, 200];
    // Specificity runs from right to left.
    const x = (value) => left + size * (roc ? 1 - value : value);
    const y = (value) => top + size * (1 - value);
    const rows = [...xs.keys()].filter((row) => ys[row] !== null);
    // Precision holds until recall changes, so that curve is a staircase.
    const moves = rows.map((row) =>
      roc ? `L${x(xs[row])},${y(ys[row])}` : `V${y(ys[row])}H${x(xs[row])}`,
    );
    const start = `M${left},${y(roc ? 0 : ys[rows[0]])}`;
    const point = make("circle", { class: "handle", r: 6.5 });
    const picture = make(
      "svg",
      { viewBox: "0 0 256 250", role: "img", "aria-label": title },
      make("rect", { class: "frame", x: left, y: top, width: size, height: size }),
      roc ? make("line", { class: "chance", x1: left, y1: y(0), x2: left + size, y2: top }) : "",
      ...[0, 0.5, 1].flatMap((tick) => [
        make("text", { x: left + size * tick, y: y(0) + 16 }, String(tick)),
        make("text", { class: "end", x: left - 7, y: y(tick) + 4 }, String(tick)),
      ]),
      make("text", { x: left + size / 2, y: y(0) + 35 }, across),
      make("text", { transform: `translate(12,${y(0.5)}) rotate(-90)` }, up),
      make("path", { class: "curve", d: start + moves.join("") }),
      point,
    );
    onDrag(picture, point, (event) => {
      const screen = new DOMPoint(event.clientX, event.clientY);
      const at = screen.matrixTransform(picture.getScreenCTM().inverse());
      choose(nearest(xs.length, (row) => Math.hypot(x(xs[row]) - at.x, y(ys[row]) - at.y)));
    });
    const show = (row) =>
      set(point, { cx: x(xs[row]), cy: y(ys[row]), opacity: ys[row] === null ? 0 : 1 });
    return { node: make("div", {}, make("h3", {}, title), picture), show };
  }

  function countsView(curve) {
    const slots = [];
    const slot = (tag, texts, attributes) => {
      slots.push([make(tag, attributes), texts]);
      return slots.at(-1)[0];
    };
    const count = (key, tone, name) =>
      make("td", { class: tone }, slot("b", curve.counts[key], { "data-count": key }), name);
    const heading = (scope, text) => make("th", { scope }, text);
    const matrix = make(
      "table",
      { class: "matrix" },
      make("tr", {}, make("td"), heading("col", "Truly positive"), heading("col", "Truly negative")),
      make("tr", {}, heading("row", "Called positive"),
        count("tp", "positive", "true positives"), count("fp", "negative", "false positives")),
      make("tr", {}, heading("row", "Called negative"),
        count("fn", "positive", "false negatives"), count("tn", "negative", "true negatives")),
    );
    const measures = curve.measures.flatMap(([name, texts]) => [
      make("dt", {}, name),
      slot("dd", texts, { "data-measure": name }),
    ]);
    const node = make("div", {}, make("h3", {}, "Confusion matrix"), matrix, make("dl", {}, ...measures));
    return { node, show: (row) => slots.forEach(([each, texts]) => (each.textContent = texts[row])) };
  }

  function explore(curve, picker, adopt) {
    const last = curve.cutoffs.length - 1;
    // Rows come strictest first, and the slider runs from low scores to high.
    const flip = (index) => (curve.operator === "≥" ? last - index : index);
    const slider = make("input", { type: "range", min: 0, max: last, step: 1 });
    const rule = make("b");
    const { sensitivity, specificity, ppv } = curve.places;
    const views = [
      scoresView(curve, choose),
      countsView(curve),
      curveView({ title: "ROC curve", across: "1 − specificity", up: "Sensitivity",
        xs: specificity, ys: sensitivity, roc: true }, choose),
      curveView({ title: "Precision-recall curve", across: "Recall (sensitivity)",
        up: `Precision (${curve.precision})`, xs: sensitivity, ys: ppv }, choose),
    ];

    function choose(row) {
      slider.value = flip(row);
      rule.textContent = `${curve.score} ${curve.operator} ${curve.cutoffs[row]}`;
      slider.setAttribute("aria-valuetext", rule.textContent);
      views.forEach((view) => view.show(row));
    }
    const button = (text, onclick) => Object.assign(make("button", { type: "button" }, text), { onclick });
    slider.addEventListener("input", () => choose(flip(slider.valueAsNumber)));
    choose(curve.chosen);

    const [negative, positive] = curve.bars.map((bars) => bars.label);
    const thinned = curve.total > last + 1
      ? ` The slider stops at ${(last + 1).toLocaleString("en")} of ${curve.total.toLocaleString("en")} cutoffs.`
      : "";
    return [
      make("div", { class: "bar" },
        picker,
        make("span", { class: "rule" }, "Called positive when ", rule),
        button("Reset", () => choose(curve.chosen)),
        adopt ? button("Report this cutoff", () => adopt(curve.cutoffs[flip(slider.valueAsNumber)])) : ""),
      make("div", { class: "key" },
        make("span", { class: "positive" }, positive),
        make("span", { class: "negative" }, negative)),
      views[0].node,
      make("label", { class: "slider" }, "Cutoff", slider),
      make("div", { class: "panels" }, ...views.slice(1).map((view) => view.node)),
      make("p", { class: "hint" },
        "Drag the cutoff or use the arrow keys. Positives stand above the line and negatives hang " +
        "below it; the dark part is called positive. " +
        `Each cutoff is one point on the curves.${thinned}`),
    ];
  }

  // With `adopt` and one curve, a button hands it the cutoff that the slider is at.
  function mount(root, adopt) {
    const curves = [...root.querySelectorAll("script")].map((data) => JSON.parse(data.textContent));
    const options = curves.map((curve) => make("option", {}, curve.name));
    const picker = make("select", { "aria-label": "Curve" }, ...options);
    picker.hidden = curves.length < 2;
    const open = () =>
      root.replaceChildren(...explore(curves[picker.selectedIndex], picker, picker.hidden && adopt));
    picker.addEventListener("change", () => {
      open();
      picker.focus();
    });
    open();
  }

  document.querySelectorAll(".explorer").forEach((root) => mount(root));
  return { make, mount };
})();
