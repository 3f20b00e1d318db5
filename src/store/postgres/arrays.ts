const TYPE_IDS = { bytea: 17, text: 25 };

export type ElementType = keyof typeof TYPE_IDS;

/** An array in PostgreSQL's binary form. The driver's text form would escape every quote and double every body. */
export function encodeArray(type: ElementType, elements: readonly (string | Buffer)[]): Buffer {
  // Dimensions, whether there are nulls, the elements' type, their number, and the first index.
  const header = [1, 0, TYPE_IDS[type], elements.length, 1];
  const size = elements.reduce((sum, element) => sum + 4 + Buffer.byteLength(element), 4 * header.length);
  const array = Buffer.allocUnsafe(size);
  let at = 0;
  for (const field of header) at = array.writeInt32BE(field, at);
  for (const element of elements) {
    const length = typeof element === 'string' ? array.write(element, at + 4) : element.copy(array, at + 4);
    at = array.writeInt32BE(length, at) + length;
  }
  return array;
}
