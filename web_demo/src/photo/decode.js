// Decodes a file to an upright photo on white, as `open_photo` in data/photos.py does.
import { Problem } from "../problem.js";
import { isRareFormat, readContainer } from "./container.js";
/** @import { Container } from "./container.js" */
/** @typedef {{ width: number, height: number }} Size */

/** 64 MiB of pixels. A 16-megapixel JPEG is decoded whole, and the decoder halves a larger one to fit. */
const MOST_WHOLE_JPEG_PIXELS = 2 ** 24;
/** For a file that cannot be reduced while it is decoded. More could cost a phone the tab. */
const MOST_PIXELS = 2 ** 26;
const MOST_BYTES = 200e6;
const STRIP_PIXELS = 2 ** 18;
const SMALL_SIDE = 1024;
const SMALL_QUALITY = 0.9;

/** By EXIF orientation, the matrix [a, b, c, d] that takes a stored (x, y) to (ax + cy, bx + dy). */
const UPRIGHT = new Map([
  [2, [-1, 0, 0, 1]],
  [3, [-1, 0, 0, -1]],
  [4, [1, 0, 0, -1]],
  [5, [0, 1, 1, 0]],
  [6, [0, 1, -1, 0]],
  [7, [0, -1, -1, 0]],
  [8, [0, -1, 1, 0]],
]);

/** @param {Blob} file */
export async function decodePhoto(file) {
  if (file.size > MOST_BYTES) throw new Problem("too_large");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const container = readContainer(bytes);
  if (container) return new Photo(await decode(container), container.orientation, container.size);
  try {
    return new Photo(await decode({ image: file, orientation: 1 }), 1);
  } catch (error) {
    throw isRareFormat(bytes) ? new Problem("unknown_format", { cause: error }) : error;
  }
}

/** @param {Container} container */
async function decode({ image, size = { width: 0, height: 0 } }) {
  const pixels = size.width * size.height;
  if (pixels > MOST_WHOLE_JPEG_PIXELS && image.type === "image/jpeg" && "ImageDecoder" in self) {
    return decodeReduced(image, size, 2 ** Math.ceil(Math.log2(pixels / MOST_WHOLE_JPEG_PIXELS) / 2));
  }
  if (pixels > MOST_PIXELS) throw new Problem("too_large");
  return createImageBitmap(image, { colorSpaceConversion: "none" });
}

/**
 * `createImageBitmap` can resize too, but only after it has decoded every pixel.
 * @param {Blob} jpeg
 * @param {Size} size
 * @param {number} divisor
 */
async function decodeReduced(jpeg, { width, height }, divisor) {
  const decoder = new ImageDecoder({
    type: jpeg.type,
    data: await jpeg.arrayBuffer(),
    colorSpaceConversion: "none",
    desiredWidth: Math.ceil(width / divisor),
    desiredHeight: Math.ceil(height / divisor),
  });
  try {
    const { image: frame } = await decoder.decode();
    return await createImageBitmap(frame).finally(() => frame.close());
  } finally {
    decoder.close();
  }
}

class Photo {
  #bitmap;
  #matrix;

  /**
   * @param {ImageBitmap} bitmap As stored.
   * @param {number} orientation
   * @param {Size} storedSize
   */
  constructor(bitmap, orientation, storedSize = bitmap) {
    const [a, b, c, d] = UPRIGHT.get(orientation) ?? [1, 0, 0, 1];
    const turn = (/** @type {Size} */ { width, height }) =>
      a ? { width, height } : { width: height, height: width };
    this.width = turn(bitmap).width;
    this.height = turn(bitmap).height;
    this.fullSize = turn(storedSize);
    this.#bitmap = bitmap;
    this.#matrix = [a, b, c, d, a + c < 0 ? this.width : 0, b + d < 0 ? this.height : 0];
  }

  /** @param {boolean} transposed */
  *strips(transposed) {
    const [length, count] = transposed ? [this.height, this.width] : [this.width, this.height];
    const lines = Math.min(count, Math.ceil(STRIP_PIXELS / length));
    const context = createContext(length, lines);
    context.imageSmoothingEnabled = false;
    for (let first = 0; first < count; first += lines) {
      this.#draw(context, new DOMMatrix(transposed ? [0, 1, 1, 0, 0, -first] : [1, 0, 0, 1, 0, -first]));
      yield new Int32Array(context.getImageData(0, 0, length, Math.min(lines, count - first)).data.buffer);
    }
  }

  /** A JPEG that is drawn anew, so it has none of the file's metadata, such as where it was taken. */
  async smallJpeg() {
    const scale = Math.min(1, SMALL_SIDE / Math.max(this.width, this.height));
    const [width, height] = [this.width, this.height].map((side) => Math.max(1, Math.round(scale * side)));
    const context = createContext(width, height);
    context.imageSmoothingQuality = "medium";
    this.#draw(context, new DOMMatrix([width / this.width, 0, 0, height / this.height, 0, 0]));
    const jpeg = await context.canvas.convertToBlob({ type: "image/jpeg", quality: SMALL_QUALITY });
    return jpeg.arrayBuffer();
  }

  close() {
    this.#bitmap.close();
  }

  /**
   * @param {OffscreenCanvasRenderingContext2D} context
   * @param {DOMMatrix} placement From the upright photo to the canvas.
   */
  #draw(context, placement) {
    context.resetTransform();
    context.fillStyle = "white";
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
    context.setTransform(placement.multiply(new DOMMatrix(this.#matrix)));
    context.drawImage(this.#bitmap, 0, 0);
  }
}

/**
 * @param {number} width
 * @param {number} height
 */
function createContext(width, height) {
  // This hint keeps the canvas off the GPU, whose textures may be smaller than a photo.
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Problem("too_large");
  return context;
}
