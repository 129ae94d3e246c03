// A tile shows its thumbnail at once, and then a larger picture if the screen has pixels for it.

const THUMBNAIL_SIDE = 360;
const AT_ONCE = 2;
const PAUSE_MS = 150;
let busy = 0;
let pause;

function isBlurred(picture) {
  if (!picture.naturalWidth || picture.dataset.asked || Math.min(picture.naturalWidth, picture.naturalHeight) < THUMBNAIL_SIDE) return false;
  const tile = picture.closest(".tile");
  const { top, bottom, width, height } = tile.getBoundingClientRect();
  const enlarged = devicePixelRatio * Math.max(width / picture.naturalWidth, height / picture.naturalHeight);
  return enlarged > 1.1 && bottom > 0 && top < innerHeight && Number(tile.dataset.size?.split(" ")[0]) > 1.1 * picture.naturalWidth;
}

// A few at a time, and only in view, since the server may have to make each from its original.
async function next() {
  const picture = busy < AT_ONCE && [...document.querySelectorAll('.tile [src*="/photos/"][src*="/thumbnail/"]')].find(isBlurred);
  if (!picture) return;
  busy++;
  picture.dataset.asked = true;
  const sharp = Object.assign(new Image(), { src: picture.src.replace("/thumbnail/", "/sharp/"), fetchPriority: "low" });
  next();
  await sharp.decode().then(() => (picture.src = sharp.src), () => {}); // The thumbnail will do.
  busy--;
  soon();
}

function soon(event) {
  clearTimeout(pause);
  pause = setTimeout(next, event ? PAUSE_MS : 0);
}

for (const type of ["scroll", "resize"]) addEventListener(type, soon, { passive: true });
document.addEventListener("load", (event) => event.target.src?.includes("/thumbnail/") && soon(event), true);
soon();
