import type { Repack } from "../layout";

/** A square of this side stays in the processor's cache while it is turned. */
const TILE = 64;

/** Turns int8's matrices, in place, into what `MatMulNBits` reads: transposed, and unsigned. */
export function repack(matrices: Repack[], bytesOf: (file: string) => Uint8Array): void {
  const scratch = new Uint8Array(Math.max(0, ...matrices.map(({ inputs, outputs }) => inputs * outputs)));
  for (const { file, offset, inputs, outputs } of matrices) {
    const matrix = bytesOf(file).subarray(offset, offset + inputs * outputs);
    scratch.set(matrix);
    transpose(scratch, matrix, inputs, outputs);
  }
}

function transpose(from: Uint8Array, to: Uint8Array, rows: number, columns: number): void {
  for (let left = 0; left < columns; left += TILE) {
    const right = Math.min(left + TILE, columns);
    for (let top = 0; top < rows; top += TILE) {
      const bottom = Math.min(top + TILE, rows);
      for (let column = left; column < right; column++) {
        for (let row = top; row < bottom; row++) {
          to[column * rows + row] = (from[row * columns + column] as number) ^ 128;
        }
      }
    }
  }
}
