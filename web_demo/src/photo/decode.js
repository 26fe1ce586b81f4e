// Decodes a file to an upright photo on white, as `open_photo` in data/photos.py does.
import { Problem } from "../problem.js";
import { isRareFormat, readContainer } from "./container.js";
import { pixelCount } from "./pixel-count.js";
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

/** By EXIF orientation, what makes a stored photo upright: swapping x and y, then mirroring either. */
const ORIENTATIONS = { swap: [5, 6, 7, 8], mirrorX: [2, 3, 6, 7], mirrorY: [3, 4, 7, 8] };

/** @param {Blob} file */
export async function decodePhoto(file) {
  if (file.size > MOST_BYTES) throw new Problem("too_large");
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (pixelCount(bytes) > MOST_PIXELS) throw new Problem("too_large");
  const container = readContainer(bytes);
  if (container) return new Photo(await decode(container), container.orientation, container.size);
  try {
    return new Photo(await decode({ image: file }));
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
  #turn;

  /**
   * @param {ImageBitmap} bitmap As stored.
   * @param {number} orientation
   * @param {Size} storedSize
   */
  constructor(bitmap, orientation = 1, storedSize = bitmap) {
    const [swap, mirrorX, mirrorY] = Object.values(ORIENTATIONS).map((each) => each.includes(orientation));
    const upright = (/** @type {Size} */ { width, height }) =>
      swap ? { width: height, height: width } : { width, height };
    this.width = upright(bitmap).width;
    this.height = upright(bitmap).height;
    this.fullSize = upright(storedSize);
    this.#bitmap = bitmap;
    this.#turn = { swap, mirrorX, mirrorY };
  }

  /**
   * The pixels are copied as stored, and the steps turn them. A canvas takes three times as long to turn them.
   * @param {boolean} columns
   */
  *strips(columns) {
    const { swap, mirrorX, mirrorY } = this.#turn;
    const [length, count] = columns ? [this.height, this.width] : [this.width, this.height];
    const [pixelsReversed, linesReversed] = columns ? [mirrorY, mirrorX] : [mirrorX, mirrorY];
    const storedAsColumns = columns !== swap;
    /** @type {(along: number, across: number) => [number, number]} */
    const xy = (along, across) => (storedAsColumns ? [across, along] : [along, across]);
    const mostLines = Math.min(count, Math.ceil(STRIP_PIXELS / length));
    const context = createContext(...xy(length, mostLines));

    for (let done = 0; done < count; done += mostLines) {
      const lines = Math.min(mostLines, count - done);
      this.#draw(context, [1, 0, 0, 1, ...xy(0, linesReversed ? done + lines - count : -done)]);
      const [pixelStep, lineStep] = storedAsColumns ? [lines, 1] : [1, length];
      yield {
        pixels: new Int32Array(context.getImageData(0, 0, ...xy(length, lines)).data.buffer),
        lines,
        start: (pixelsReversed ? (length - 1) * pixelStep : 0) + (linesReversed ? (lines - 1) * lineStep : 0),
        pixelStep: pixelsReversed ? -pixelStep : pixelStep,
        lineStep: linesReversed ? -lineStep : lineStep,
      };
    }
  }

  /** A JPEG that is drawn anew, so it has none of the file's metadata, such as where it was taken. */
  async smallJpeg() {
    const scale = Math.min(1, SMALL_SIDE / Math.max(this.width, this.height));
    const [width, height] = [this.width, this.height].map((side) => Math.max(1, Math.round(scale * side)));
    const context = createContext(width, height);
    context.imageSmoothingQuality = "medium";
    const { swap, mirrorX, mirrorY } = this.#turn;
    const [x, y] = [(mirrorX ? -width : width) / this.width, (mirrorY ? -height : height) / this.height];
    this.#draw(context, [...(swap ? [0, y, x, 0] : [x, 0, 0, y]), mirrorX ? width : 0, mirrorY ? height : 0]);
    const jpeg = await context.canvas.convertToBlob({ type: "image/jpeg", quality: SMALL_QUALITY });
    return jpeg.arrayBuffer();
  }

  close() {
    this.#bitmap.close();
  }

  /**
   * @param {OffscreenCanvasRenderingContext2D} context
   * @param {number[]} matrix From the stored photo to the canvas.
   */
  #draw(context, matrix) {
    context.resetTransform();
    context.fillStyle = "white";
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
    context.setTransform(new DOMMatrix(matrix));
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
