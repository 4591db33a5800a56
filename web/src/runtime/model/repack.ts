import type { Repack } from "../layout";

/** Turns int8's tiles, in place, into what `MatMulNBits` reads: transposed, and unsigned. */
export function repack(tables: Repack[], bytesOf: (file: string) => Uint8Array): void {
  const scratch = new Uint8Array(Math.max(0, ...tables.map(({ inputs, outputs }) => inputs * outputs)));
  for (const { file, offset, tiles, inputs, outputs } of tables) {
    const size = inputs * outputs;
    for (let start = offset; start < offset + tiles * size; start += size) {
      const tile = bytesOf(file).subarray(start, start + size);
      scratch.set(tile);
      transpose(scratch, tile, inputs, outputs);
    }
  }
}

function transpose(from: Uint8Array, to: Uint8Array, rows: number, columns: number): void {
  for (let column = 0; column < columns; column++) {
    for (let row = 0; row < rows; row++) {
      to[column * rows + row] = (from[row * columns + column] as number) ^ 128;
    }
  }
}
