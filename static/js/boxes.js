// A box that is dragged over a picture, or moved by the arrow keys. Its sides are shares of the picture.

const STEPS = { ArrowLeft: [-0.05, 0], ArrowRight: [0.05, 0], ArrowUp: [0, -0.05], ArrowDown: [0, 0.05] };
const share = (value) => Math.max(0, Math.min(1, value));

// It listens while `frame` has the class "drawing". `drawn` is called when a drag ends.
export function boxOn(frame, drawn) {
  const marker = frame.querySelector(".box");
  let box = null;
  let start;

  function show(given) {
    box = given;
    marker.hidden = !box;
    if (!box) return;
    const [left, top, width, height] = [box.x, box.y, box.width, box.height].map((value) => `${100 * value}%`);
    Object.assign(marker.style, { left, top, width, height });
  }

  const span = ([x1, y1], [x2, y2]) => show({ x: Math.min(x1, x2), y: Math.min(y1, y2), width: Math.abs(x2 - x1), height: Math.abs(y2 - y1) });

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [share((clientX - left) / width), share((clientY - top) / height)];
  }

  // Whether the key was an arrow.
  function nudge({ key, shiftKey }) {
    if (!STEPS[key]) return false;
    const { x, y, width, height } = box ?? { x: 0.3, y: 0.3, width: 0.4, height: 0.4 };
    const moved = (corner) => corner.map((value, axis) => share(value + STEPS[key][axis]));
    span(shiftKey ? [x, y] : moved([x, y]), moved([x + width, y + height]));
    return true;
  }

  frame.addEventListener("pointerdown", (event) => {
    if (!frame.matches(".drawing")) return;
    frame.setPointerCapture(event.pointerId);
    span((start = pointOf(event)), start);
  });
  frame.addEventListener("pointermove", (event) => start && span(start, pointOf(event)));
  frame.addEventListener("pointerup", () => start && ((start = null), drawn()));
  frame.addEventListener("pointercancel", () => (start = null));

  // A click without a drag makes no box.
  return { show, nudge, get: () => (box?.width > 0.01 && box.height > 0.01 ? box : null) };
}
