/** A failure that the user is told about. Its message is the key of the sentence that tells them. */
export class Problem extends Error {}

/**
 * The key of the sentence for any error. One that nobody expected is logged too.
 * @param {unknown} error
 * @param {string} otherwise
 */
export function sentenceFor(error, otherwise) {
  if (error instanceof Problem) return error.message;
  console.error(error);
  return otherwise;
}
