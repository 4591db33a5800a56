/** The items that `work` emits, to be read with `for await`. Leaving the loop aborts the work. */
export async function* streamOf<T>(
  work: (emit: (item: T) => void, signal: AbortSignal) => Promise<unknown>,
  signal?: AbortSignal,
): AsyncGenerator<T, void> {
  const left = new AbortController();
  const items: T[] = [];
  let wake = () => {};
  let over = false;
  const emit = (item: T) => {
    items.push(item);
    wake();
  };
  const end = () => {
    over = true;
    wake();
  };
  const done = work(emit, AbortSignal.any(signal ? [signal, left.signal] : [left.signal]));
  done.then(end, end);
  try {
    while (items.length || !over) {
      if (items.length) yield* items.splice(0);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    await done;
  } finally {
    left.abort();
  }
}

/** Waits for the first item, so that a stream that cannot begin rejects before anyone reads it. */
export async function begun<T>(items: AsyncGenerator<T, void>): Promise<AsyncGenerator<T, void>> {
  const first = await items.next();
  return (async function* () {
    try {
      if (!first.done) yield first.value;
      yield* items;
    } finally {
      await items.return();
    }
  })();
}

/** `promise`, unless `signal` aborts first. */
export async function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  const abort = () => aborted.reject(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted.promise, promise]);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
